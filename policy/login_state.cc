#include "policy/login_state.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>

#include <algorithm>

#include "policy/error.h"
#include "policy/text.h"
#include "policy/url.h"

namespace browserd {
namespace {

// A cookie for ".shop.example" is also one for an allowed "www.shop.example".
bool AllowsCookie(const EgressRules& rules, std::string_view domain) {
  const bool covers_subdomains = absl::ConsumePrefix(&domain, ".");
  const std::string host = CanonicalHost(domain).value_or("");
  return std::ranges::all_of(rules.domain_lists, [&](const DomainList& list) {
    return covers_subdomains ? list.Overlaps(host) : list.Contains(host);
  });
}

bool AllowsOrigin(const EgressRules& rules, std::string_view origin) {
  const std::string host = ParsePageUrl(origin).value_or(Url()).server.host;
  return std::ranges::all_of(rules.domain_lists, [&](const DomainList& list) { return list.Contains(host); });
}

bool Holds(const Secrets& passwords, const Json& json) {
  if (json.is_structured()) return std::ranges::any_of(json, [&](const Json& item) { return Holds(passwords, item); });
  return json.is_string() && passwords.Redact(AsString(json)) != AsString(json);
}

template <typename Test>
size_t EraseItems(Json& stored, Test unwanted) {
  size_t erased = 0;
  for (const std::string_view area : kStorageAreas) {
    if (!At(stored, area).is_object()) continue;
    erased += std::erase_if(stored[area].get_ref<Json::object_t&>(), unwanted);
  }
  return erased;
}

}  // namespace

std::string CookieKey(const Json& cookie) { return DumpJson(Pick(cookie, {"name", "domain", "path", "partitionKey"})); }

double CookieTimeNow() { return absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch()); }

void LoginState::AddCookie(const Json& cookie) {
  cookies[CookieKey(cookie)] =
      Pick(cookie, {"name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite", "partitionKey"});
}

std::vector<std::string> LoginState::KeepWithin(const EgressRules& rules) {
  const size_t lost_cookies =
      std::erase_if(cookies, [&](const auto& entry) { return !AllowsCookie(rules, StringAt(entry.second, "domain")); });
  const size_t lost_origins =
      std::erase_if(origins, [&](const auto& entry) { return !AllowsOrigin(rules, entry.first); });
  if (lost_cookies + lost_origins == 0) return {};
  return {absl::StrCat("what is outside allowedDomains (cookies: ", lost_cookies, ", origins: ", lost_origins, ")")};
}

std::vector<std::string> LoginState::DropHolding(const Secrets& passwords) {
  if (passwords.empty()) return {};
  size_t lost = std::erase_if(
      cookies, [&](const auto& entry) { return Holds(passwords, Pick(entry.second, {"name", "value"})); });
  for (auto& [origin, stored] : origins) {
    lost += EraseItems(stored,
                       [&](const auto& item) { return Holds(passwords, item.first) || Holds(passwords, item.second); });
  }
  if (lost == 0) return {};
  return {absl::StrCat("what the site has put a stored password in (cookies, items and databases: ", lost, ")")};
}

void LoginState::DropExpired(double now) {
  std::erase_if(cookies, [&](const auto& entry) {
    const double expires = NumberAt(entry.second, "expires");
    return expires >= 0 && expires <= now;
  });
  for (auto& [origin, stored] : origins) EraseItems(stored, [](const auto& item) { return item.second.is_null(); });
  std::erase_if(origins, [](const auto& entry) {
    return std::ranges::all_of(kStorageAreas, [&](std::string_view area) { return At(entry.second, area).empty(); });
  });
}

Json LoginState::ToJson() const { return {{"cookies", cookies}, {"origins", origins}}; }

LoginState LoginState::FromJson(const Json& json) {
  LoginState state;
  for (const auto& item : At(json, "cookies").items()) state.cookies[item.key()] = item.value();
  for (const auto& item : At(json, "origins").items()) state.origins[item.key()] = item.value();
  return state;
}

absl::Status CheckStateSize(const LoginState& state) {
  if (state.cookies.size() <= kMaxStateCookies && state.origins.size() <= kMaxStateOrigins &&
      DumpJson(state.ToJson()).size() <= kMaxStateBytes) {
    return absl::OkStatus();
  }
  return Error(code::kInvalid,
               absl::StrCat("a state may have ", kMaxStateCookies, " cookies, ", kMaxStateOrigins, " origins and ",
                            kMaxStateBytes >> 20U, " MB"),
               "too_large");
}

}  // namespace browserd
