#include "server/gate.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/time/clock.h>

#include "policy/browser_profile.h"
#include "policy/json.h"
#include "policy/text.h"

namespace browserd {

namespace {

constexpr std::string_view kTokenPrefix = "bdt_";
// Longer than any token lives.
constexpr std::chrono::hours kWithdrawalLife(25);
constexpr const char* kWithdrawals = "withdrawals";

absl::Status Unknown(std::string_view why, std::string_view reason) { return Error(code::kUnknownCaller, why, reason); }

std::string_view ValueOf(const Metadata& metadata, const std::string& name) {
  const auto found = metadata.find(name);
  return found == metadata.end() ? std::string_view() : found->second;
}

absl::Time TimeAt(const Json& claims, std::string_view name) {
  return absl::FromUnixMicros(static_cast<int64_t>(NumberAt(claims, name)));
}

}  // namespace

void Gate::UseKeys(const Setup& setup) {
  const std::scoped_lock lock(mutex_);
  needs_keys_ = setup.needs_keys();
  agents_.clear();
  for (const auto& [key, agent] : setup.keys) agents_[vault_.sealer().Digest("key " + key)] = agent;
}

bool Gate::needs_keys() const {
  const std::scoped_lock lock(mutex_);
  return needs_keys_;
}

absl::StatusOr<Caller> Gate::Identify(const Metadata& metadata) const {
  std::string_view secret = TrimPasted(ValueOf(metadata, "authorization"));
  secret = absl::StartsWithIgnoreCase(secret, "Bearer ") ? TrimPasted(secret.substr(7)) : "";
ASSIGN_OR_RETURN(Caller caller, secret.starts_with(kTokenPrefix) ? FromToken(secret.substr(kTokenPrefix.size())) : FromKey(secret));
  RETURN_IF_ERROR(Check(caller));
  if (metadata.contains("browserd-no-approval")) caller.may_approve = false;
  if (const std::string_view channel = ValueOf(metadata, "browserd-channel");
      !channel.empty() && CheckName(channel).ok())
    caller.channel = channel;
  if (const std::string_view trace = ValueOf(metadata, "traceparent"); IsTraceparent(trace)) caller.traceparent = trace;
  return caller;
}

absl::StatusOr<Caller> Gate::FromKey(std::string_view key) const {
  const std::scoped_lock lock(mutex_);
  if (!needs_keys_) return Caller{.agent = std::string(kDefaultAgent), .is_operator = true};
  if (key.empty())
    return Unknown(
        "this server needs an API key: send \"authorization: Bearer KEY\", or set BROWSERD_API_KEY for the CLI",
        "no_key");
  const auto found = agents_.find(vault_.sealer().Digest(absl::StrCat("key ", key)));
  if (found == agents_.end()) return Unknown("the API key is not one of this server's", "wrong_key");
  return Caller{.agent = found->second, .is_operator = found->second.empty(), .key_id = found->first};
}

absl::StatusOr<Caller> Gate::FromToken(std::string_view token) const {
  std::string sealed;
  const std::optional<std::string> text =
      absl::WebSafeBase64Unescape(token, &sealed) ? vault_.sealer().Open("token", sealed) : std::nullopt;
  if (!text) return Unknown("the token or link is cut short, or not one of this server's", "wrong_token");
  ASSIGN_OR_RETURN(const Json claims, ParseJson(*text));
  return Caller{.agent = StringAt(claims, "a"),
                .user = StringAt(claims, "u"),
                .kind = static_cast<Caller::Kind>(IntAt(claims, "k")),
                .may_approve = FlagAt(claims, "p"),
                .link_session = StringAt(claims, "s"),
                .link_replica = StringAt(claims, "r"),
                .key_id = StringAt(claims, "m"),
                .issued_at = TimeAt(claims, "i"),
                .expires_at = TimeAt(claims, "e")};
}

Gate::Token Gate::Mint(const Caller& holder, Duration life) const {
  const absl::Time now = absl::Now();
  const absl::Time expires_at =
      std::min(holder.expires_at, now + absl::FromChrono(std::min<Duration>(life, std::chrono::hours(24))));
  const Json claims = {{"a", holder.agent},
                       {"u", holder.user.value_or("")},
                       {"k", holder.kind == Caller::kKey ? Caller::kToken : holder.kind},
                       {"p", holder.may_approve},
                       {"s", holder.link_session},
                       {"r", holder.link_replica},
                       {"m", holder.key_id},
                       {"i", absl::ToUnixMicros(now)},
                       {"e", absl::ToUnixMicros(expires_at)}};
  return {absl::StrCat(kTokenPrefix, absl::WebSafeBase64Escape(vault_.sealer().Seal("token", DumpJson(claims)))),
          absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", expires_at, absl::UTCTimeZone())};
}

absl::Status Gate::Check(const Caller& caller) const {
  const std::scoped_lock lock(mutex_);
  const auto key = agents_.find(caller.key_id);
  const bool key_stands = needs_keys_ ? key != agents_.end() && (key->second == caller.agent ||
                                                                 (key->second.empty() && caller.kind != Caller::kKey))
                                      : caller.key_id.empty();
  if (!key_stands)
    return Unknown(caller.kind == Caller::kKey ? "the API key has been withdrawn"
                                               : "the key that minted this token has been withdrawn",
                   "withdrawn");
  if (!caller.user) return absl::OkStatus();
  if (absl::Now() >= caller.expires_at) return Unknown("the token or link has expired; ask for a new one", "expired");
  const auto withdrawal = withdrawn_at_.find(NameOf({caller.agent, *caller.user}));
  if (withdrawal != withdrawn_at_.end() && caller.issued_at <= withdrawal->second)
    return Unknown("the token's user has been erased", "withdrawn");
  return absl::OkStatus();
}

std::string Gate::NameOf(const Owner& owner) const { return vault_.sealer().Digest(TableName(kWithdrawals, owner)); }

Task<> Gate::Withdraw(Call call, Owner owner) {
  const absl::Time now = absl::Now();
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(withdrawn_at_,
                  [&](const auto& entry) { return entry.second + absl::FromChrono(kWithdrawalLife) < now; });
    withdrawn_at_[NameOf(owner)] = now;
  }
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  co_return (co_await store->Put(call, kWithdrawals, NameOf(owner), absl::StrCat(absl::ToUnixMicros(now)),
                                 {.life = kWithdrawalLife}))
      .status();
}

Task<> Gate::LoadWithdrawals(Call call) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  CO_ASSIGN_OR_RETURN(const std::vector<Store::Entry> entries, co_await store->Scan(call, kWithdrawals, {}));
  const std::scoped_lock lock(mutex_);
  for (const Store::Entry& entry : entries) {
    if (int64_t micros = 0; absl::SimpleAtoi(entry.value, &micros))
      withdrawn_at_[entry.key] = std::max(withdrawn_at_[entry.key], absl::FromUnixMicros(micros));
  }
  co_return absl::OkStatus();
}

}  // namespace browserd
