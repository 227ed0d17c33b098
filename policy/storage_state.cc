#include "policy/storage_state.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "policy/error.h"
#include "policy/url.h"

namespace browserd {
namespace {

// The year 9999, which is also Playwright's limit.
constexpr double kLatestExpiry = 253402300799;

absl::Status Expect(bool holds, std::string_view place, std::string_view what) {
  return holds ? absl::OkStatus() : Invalid(absl::StrCat(place, " must be ", what));
}

// Calls `take` with each item of the list under `key`, if there is one, and its place.
absl::Status ForEach(const Json& parent, std::string_view place, std::string_view key,
                     absl::FunctionRef<absl::Status(const Json&, const std::string&)> take) {
  const std::string here = absl::StrCat(place, place.empty() ? "" : ".", key);
  const Json& list = At(parent, key);
  RETURN_IF_ERROR(Expect(list.is_array() || list.is_null(), here, "a list"));
  for (size_t index = 0; const Json& item : list) {
    const std::string item_place = absl::StrCat(here, "[", index++, "]");
    RETURN_IF_ERROR(Expect(item.is_object(), item_place, "an object"));
    RETURN_IF_ERROR(take(item, item_place));
  }
  return absl::OkStatus();
}

absl::Status ExpectStrings(const Json& item, const std::string& place, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    RETURN_IF_ERROR(Expect(At(item, key).is_string(), absl::StrCat(place, ".", key), "a string"));
  }
  return absl::OkStatus();
}

// In the spelling that Chromium gives back.
absl::StatusOr<std::string> CookieDomain(std::string_view domain, const std::string& place) {
  const bool covers_subdomains = absl::ConsumePrefix(&domain, ".");
  const absl::StatusOr<std::string> host = CanonicalHost(domain);
  RETURN_IF_ERROR(Expect(host.ok(), place + ".domain", "a host"));
  return host->contains(':') ? absl::StrCat("[", *host, "]") : absl::StrCat(covers_subdomains ? "." : "", *host);
}

absl::StatusOr<Json> CookieFrom(const Json& given, const std::string& place) {
  Json cookie = {{"expires", -1}, {"httpOnly", false}, {"secure", false}, {"path", "/"}};
  if (const absl::StatusOr<Url> url = ParsePageUrl(StringAt(given, "url")); url.ok()) {
    const std::string path = url->target.substr(0, url->target.find('?'));
    cookie.update({{"domain", url->server.host},
                   {"path", path.substr(0, std::max<size_t>(1, path.rfind('/')))},
                   {"secure", url->scheme == "https"}});
  }
  cookie.update(Pick(given, {"name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite"}));
  RETURN_IF_ERROR(ExpectStrings(cookie, place, {"name", "value", "domain", "path"}));
  ASSIGN_OR_RETURN(cookie["domain"], CookieDomain(StringAt(cookie, "domain"), place));

  const double expires = NumberAt(cookie, "expires");
  RETURN_IF_ERROR(Expect(cookie["expires"].is_number() && (expires == -1 || (expires >= 0 && expires <= kLatestExpiry)),
                         place + ".expires", "-1 or seconds since 1970"));
  for (const char* flag : {"httpOnly", "secure"}) {
    RETURN_IF_ERROR(Expect(cookie[flag].is_boolean(), absl::StrCat(place, ".", flag), "true or false"));
  }
  const std::string& same_site = StringAt(cookie, "sameSite");
  RETURN_IF_ERROR(
      Expect(!cookie.contains("sameSite") || same_site == "Strict" || same_site == "Lax" || same_site == "None",
             place + ".sameSite", "Strict, Lax or None"));
  // Firefox and WebKit write this for a cookie that names no rule, and Chromium would drop it.
  if (same_site == "None" && !FlagAt(cookie, "secure")) cookie.erase("sameSite");
  if (const std::string& site = StringAt(given, "partitionKey"); !site.empty()) {
    cookie["partitionKey"] = {{"topLevelSite", site},
                              {"hasCrossSiteAncestor", At(given, "_crHasCrossSiteAncestor") != false}};
  }
  return cookie;
}

absl::Status CheckDatabase(const Json& database, const std::string& place) {
  RETURN_IF_ERROR(ExpectStrings(database, place, {"name"}));
  RETURN_IF_ERROR(Expect(NumberAt(database, "version") >= 1, place + ".version", "a number from 1"));
  RETURN_IF_ERROR(Expect(database.contains("stores"), place + ".stores", "a list"));
  return ForEach(database, place, "stores", [](const Json& store, const std::string& store_place) {
    RETURN_IF_ERROR(ExpectStrings(store, store_place, {"name"}));
    for (const char* list : {"records", "indexes"}) {
      RETURN_IF_ERROR(Expect(At(store, list).is_array(), absl::StrCat(store_place, ".", list), "a list"));
    }
    return absl::OkStatus();
  });
}

absl::Status AddOrigin(LoginState& state, const Json& given, const std::string& place) {
  const absl::StatusOr<Url> url = ParsePageUrl(StringAt(given, "origin"));
  RETURN_IF_ERROR(Expect(url.ok(), place + ".origin", "an http or https origin"));
  Json& stored = state.origins[url->Origin()];
  for (const char* area : {"localStorage", "sessionStorage"}) {
    RETURN_IF_ERROR(ForEach(given, place, area, [&](const Json& item, const std::string& item_place) {
      stored[area][StringAt(item, "name")] = StringAt(item, "value");
      return ExpectStrings(item, item_place, {"name", "value"});
    }));
  }
  return ForEach(given, place, "indexedDB", [&](const Json& database, const std::string& database_place) {
    stored["indexedDB"][StringAt(database, "name")] = Pick(database, {"name", "version", "stores"});
    return CheckDatabase(database, database_place);
  });
}

Json ItemList(const Json& items) {
  Json list = Json::array();
  for (const auto& item : items.items()) list.push_back({{"name", item.key()}, {"value", item.value()}});
  return list;
}

}  // namespace

absl::StatusOr<LoginState> ParseStorageState(std::string text) {
  ASSIGN_OR_RETURN(const Json file, ParseShallowJson(std::move(text)));
  if (!file.contains("cookies") && !file.contains("origins")) {
    return Invalid("this is not a storage state, which is an object with cookies and origins");
  }
  LoginState state;
  RETURN_IF_ERROR(ForEach(file, "", "cookies", [&](const Json& given, const std::string& place) {
    const absl::StatusOr<Json> cookie = CookieFrom(given, place);
    if (cookie.ok()) state.AddCookie(*cookie);
    return cookie.status();
  }));
  RETURN_IF_ERROR(ForEach(file, "", "origins",
                          [&](const Json& given, const std::string& place) { return AddOrigin(state, given, place); }));
  state.DropExpired(CookieTimeNow());
  RETURN_IF_ERROR(CheckStateSize(state));
  return state;
}

std::string WriteStorageState(const LoginState& state) {
  Json file = {{"cookies", Json::array()}, {"origins", Json::array()}};
  for (const auto& [key, known] : state.cookies) {
    Json cookie = Pick(known, {"name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite"});
    cookie.emplace("sameSite", "Lax");
    if (const Json& partition = At(known, "partitionKey"); !partition.is_null()) {
      cookie["partitionKey"] = StringAt(partition, "topLevelSite");
      cookie["_crHasCrossSiteAncestor"] = FlagAt(partition, "hasCrossSiteAncestor");
    }
    file["cookies"].push_back(std::move(cookie));
  }
  for (const auto& [origin, stored] : state.origins) {
    Json entry = {{"origin", origin}, {"localStorage", ItemList(At(stored, "localStorage"))}};
    if (!At(stored, "sessionStorage").empty()) entry["sessionStorage"] = ItemList(At(stored, "sessionStorage"));
    for (const Json& database : At(stored, "indexedDB")) entry["indexedDB"].push_back(database);
    file["origins"].push_back(std::move(entry));
  }
  return DumpJson(file) + "\n";
}

}  // namespace browserd
