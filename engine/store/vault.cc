#include "engine/store/vault.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <array>
#include <utility>

#include "engine/base/environment.h"
#include "engine/store/data_folder.h"
#include "engine/store/redis_store.h"
#include "engine/store/sqlite_store.h"

namespace browserd {
namespace {

using std::chrono::days;

struct Limits {
  std::string_view table;
  // For errors.
  std::string_view things;
  int count;
  size_t kibibytes;
  Duration life = Call::kForever;
  bool makes_room = false;
};

// In the order of Drawer.
constexpr std::array<Limits, 6> kLimits = {{
    {"states", "saved states", 100, 16384},
    {"persisted", "persisted logins", 100, 16384},
    {"credentials", "credentials", 200, 64},
    {"replays", "replays", 200, 256, days(30), true},
    {"screenshots", "screenshots", 500, 4000, days(1), true},
    {"results", "results of runs", 1000, 8192, 60min, true},
}};

constexpr size_t kLongestName = 512;
constexpr int kMostEdits = 100;
// A store can be emptied, restored or upgraded under a running server.
constexpr auto kCheckEvery = 5s;
constexpr const char* kLabel = "label";

const Limits& LimitsOf(Drawer drawer) { return kLimits.at(std::to_underlying(drawer)); }

std::string TableOf(Drawer drawer, const Owner& owner) { return TableName(LimitsOf(drawer).table, owner); }

// Logins never end or make room, so their sum is bounded for each agent.
std::string AccountOf(const Limits& limits, const Owner& owner) {
  return limits.makes_room ? "" : TableName("logins", {owner.agent, ""});
}

}  // namespace

std::string TableName(std::string_view kind, const Owner& owner) {
  return absl::StrCat(kind.size(), ":", kind, ",", owner.agent.size(), ":", owner.agent, ",", owner.user.size(), ":",
                      owner.user, ",");
}

absl::StatusOr<std::unique_ptr<Vault>> Vault::Make(Loop& loop, const VaultOptions& options) {
  const auto make = [&](Sealer key) {
    return std::unique_ptr<Vault>(new Vault(std::move(key), options.screenshot_life));
  };
  std::optional<Sealer> given;
  if (const std::string text = ProcessEnvironment("BROWSERD_SECRET_KEY"); !text.empty()) {
    absl::StatusOr<Sealer> key = Sealer::FromBase64(text);
    if (!key.ok()) return WithContext(key.status(), "BROWSERD_SECRET_KEY");
    given = *std::move(key);
  }
  if (!options.store_url.empty()) {
    if (!given) {
      return Invalid(
          "a shared store needs BROWSERD_SECRET_KEY, the same on every replica; `openssl rand -base64 32` makes one");
    }
    ASSIGN_OR_RETURN(RedisServer server, ParseRedisUrl(options.store_url));
    if (std::string password = ProcessEnvironment("BROWSERD_STORE_PASSWORD"); !password.empty())
      server.password = std::move(password);
    server.ca_file = ProcessEnvironment("BROWSERD_STORE_CA_FILE");
    auto vault = make(*given);
    ASSIGN_OR_RETURN(vault->store_, MakeRedisStore(loop, std::move(server)));
    return vault;
  }

  const absl::StatusOr<std::filesystem::path> folder = DataFolder(options.data_dir);
  const absl::StatusOr<Sealer> key = given ? *given : folder.ok() ? FolderKey(*folder) : folder.status();
  // A key that dies with the process is good for tokens, but nothing may be stored under it.
  auto vault = make(key.ok() ? *key : *Sealer::FromBase64(MakeSecretKey()));
  vault->unusable_ = folder.ok() ? key.status() : folder.status();
  if (vault->unusable_.ok()) vault->store_ = MakeSqliteStore(*folder / "store.sqlite");
  return vault;
}

void Vault::Stop() {
  if (store_) store_->Stop();
}

Task<Store*> Vault::Opened(Call call) {
  if (!store_) co_return unusable_;
  if (call.now() >= checked_until_) {
    CO_RETURN_IF_ERROR(co_await CheckLabel(call));
    checked_until_ = call.now() + kCheckEvery;
  }
  co_return store_.get();
}

// The label is the format's number, a space, and nothing sealed under the key that the store was first used with.
Task<> Vault::CheckLabel(Call call) {
  CO_ASSIGN_OR_RETURN(std::optional<std::string> label, co_await store_->Get(call, kLabel, kLabel));
  if (!label) {
    const std::string ours = absl::StrCat(Store::kFormat, " ", sealer_.Seal(kLabel, ""));
    CO_ASSIGN_OR_RETURN(const Store::Outcome outcome,
                        co_await store_->Put(call, kLabel, kLabel, ours, {.replaces = ""}));
    label = outcome.stored() ? ours : outcome.holder;
  }
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(*label, absl::MaxSplits(' ', 1));
  if (parts.first != absl::StrCat(Store::kFormat)) co_return NewerFormat(parts.first.substr(0, 10));
  if (sealer_.Open(kLabel, parts.second)) co_return absl::OkStatus();
  co_return Error(code::kStoreUnavailable,
                  "the store was written with another secret key, so it was left untouched; set BROWSERD_SECRET_KEY to "
                  "that key or put its secret.key back, or else use an empty store",
                  "wrong_key");
}

absl::StatusOr<std::optional<std::string>> Vault::Unseal(Drawer drawer, const Owner& owner, const std::string& name,
                                                         const std::optional<std::string>& sealed) const {
  if (!sealed) return std::nullopt;
  if (auto plain = sealer_.Open(TableOf(drawer, owner) + name, *sealed)) return plain;
  return Error(code::kStoreUnavailable,
               absl::StrCat("one of this user's ", LimitsOf(drawer).things, " is damaged; delete it, or save it again"),
               "damaged");
}

Task<bool> Vault::Write(Call call, Drawer drawer, Owner owner, std::string name, std::string value,
                        Store::Terms terms) {
  const Limits& limits = LimitsOf(drawer);
  if (name.size() > kLongestName) co_return Invalid(absl::StrCat("a name may have at most ", kLongestName, " bytes"));
  if (value.size() > limits.kibibytes * 1024) {
    co_return Invalid(absl::StrCat(limits.things, " may have at most ", limits.kibibytes * 1024,
                                   " bytes each, and this one has ", value.size()));
  }
  CO_ASSIGN_OR_RETURN(Store* const store, co_await Opened(call));
  terms.life = drawer == Drawer::kScreenshots ? screenshot_life_ : limits.life;
  terms.capacity = limits.count;
  terms.makes_room = limits.makes_room;
  const bool listed = agents_ != nullptr && agents_->contains(owner.agent);
  const int megabytes = listed ? agents_->at(owner.agent).max_logins_mb : Agent().max_logins_mb;
  terms.account = AccountOf(limits, owner);
  terms.account_bytes = int64_t{megabytes} << 20U;
  const std::string table = TableOf(drawer, owner);
  CO_ASSIGN_OR_RETURN(const Store::Outcome outcome,
                      co_await store->Put(call, table, name, sealer_.Seal(table + name, value), std::move(terms)));
  if (outcome.kind == Store::Outcome::kOverdrawn) {
    co_return Error(
        code::kInvalid,
        absl::StrCat("this agent's logins may take ", megabytes, " MB in all; delete some, or raise its maxLoginsMb"),
        "logins_full");
  }
  if (outcome.kind != Store::Outcome::kFull) co_return outcome.stored();
  co_return Invalid(absl::StrCat("a user may have at most ", limits.count, " ", limits.things, "; delete one first"));
}

Task<std::optional<std::string>> Vault::Get(Call call, Drawer drawer, Owner owner, std::string name) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await Opened(call));
  CO_ASSIGN_OR_RETURN(const auto sealed, co_await store->Get(call, TableOf(drawer, owner), name));
  co_return Unseal(drawer, owner, name, sealed);
}

Task<> Vault::Put(Call call, Drawer drawer, Owner owner, std::string name, std::string value) {
  co_return (co_await Write(call, drawer, owner, name, std::move(value), {})).status();
}

Task<> Vault::Update(Call call, Drawer drawer, Owner owner, std::string name, Edit edit) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await Opened(call));
  for (int attempt = 0; attempt < kMostEdits; ++attempt) {
    CO_ASSIGN_OR_RETURN(const auto sealed, co_await store->Get(call, TableOf(drawer, owner), name));
    CO_ASSIGN_OR_RETURN(const auto present, Unseal(drawer, owner, name, sealed));
    CO_ASSIGN_OR_RETURN(std::string edited, edit(present));
    // What was erased meanwhile must not come back as part of the edit.
    Store::Terms terms{.replaces = sealed.value_or(""), .must_exist = sealed.has_value()};
    CO_ASSIGN_OR_RETURN(const bool stored,
                        co_await Write(call, drawer, owner, name, std::move(edited), std::move(terms)));
    if (stored) co_return absl::OkStatus();
  }
  co_return Error(code::kStoreUnavailable, "too many others are saving the same thing at once", "contended");
}

Task<std::vector<std::string>> Vault::Names(Call call, Drawer drawer, Owner owner) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await Opened(call));
  co_return co_await store->Keys(call, TableOf(drawer, owner));
}

Task<bool> Vault::Delete(Call call, Drawer drawer, Owner owner, std::string name) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await Opened(call));
  CO_ASSIGN_OR_RETURN(const int gone,
                      co_await store->DeleteOnAccount(call, TableOf(drawer, owner), {name}, std::nullopt,
                                                      AccountOf(LimitsOf(drawer), owner)));
  co_return gone > 0;
}

Task<> Vault::EraseAll(Call call, Owner owner) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await Opened(call));
  for (const Limits& limits : kLimits) {
    const std::string table = TableName(limits.table, owner);
    if (const std::string account = AccountOf(limits, owner); account.empty()) {
      CO_RETURN_IF_ERROR(co_await store->Drop(call, table));
    } else {
      CO_ASSIGN_OR_RETURN(std::vector<std::string> names, co_await store->Keys(call, table));
      CO_RETURN_IF_ERROR(co_await store->DeleteOnAccount(call, table, std::move(names), std::nullopt, account));
    }
  }
  co_return absl::OkStatus();
}

}  // namespace browserd
