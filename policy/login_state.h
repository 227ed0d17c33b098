#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

#include "policy/egress_rules.h"
#include "policy/json.h"
#include "policy/secrets.h"

namespace browserd {

inline constexpr size_t kMaxStateBytes = size_t{8} << 20U;
inline constexpr size_t kMaxStateCookies = 3000;
inline constexpr size_t kMaxStateOrigins = 200;

// What a browser is logged in with.
struct LoginState {
  // Each as CDP describes it, under CookieKey().
  std::map<std::string, Json> cookies;
  // Each has "localStorage", "sessionStorage" and "indexedDB", which hold items or databases by name. A null stands for
  // one that is there but could not be read.
  std::map<std::string, Json> origins;

  // Takes the fields that matter of a cookie from CDP.
  void AddCookie(const Json& cookie);

  // Each gives, in words, what it took out.
  std::vector<std::string> KeepWithin(const EgressRules& rules);
  std::vector<std::string> DropHolding(const Secrets& passwords);

  // Also takes out what could not be read, and origins that hold nothing.
  void DropExpired(double now);

  // As it is stored.
  Json ToJson() const;
  static LoginState FromJson(const Json& json);

  bool operator==(const LoginState&) const = default;
};

inline constexpr std::string_view kStorageAreas[] = {"localStorage", "sessionStorage", "indexedDB"};

// What makes two cookies the same one.
std::string CookieKey(const Json& cookie);

// In seconds since 1970, as cookies count.
double CookieTimeNow();

// Fails with `invalid_argument`, reason `too_large`.
absl::Status CheckStateSize(const LoginState& state);

}  // namespace browserd
