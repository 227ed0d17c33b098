#pragma once

#include <gmock/gmock.h>

#include "policy/error.h"
#include "policy/json.h"

namespace browserd::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Whether every part of `expected` is in `actual`. A null asks for the key to be absent.
inline bool Includes(const Json& actual, const Json& expected) {
  if (expected.is_array()) return actual.is_array() && std::ranges::equal(actual, expected, Includes);
  if (!expected.is_object()) return actual == expected;
  return actual.is_object() && std::ranges::all_of(expected.items(), [&](const auto& item) {
           return Includes(At(actual, item.key()), item.value());
         });
}

// The JSON has at least these keys and values.
MATCHER_P(Has, expected, "") { return Includes(arg, Json::parse(expected)); }

MATCHER(Succeeds, "") { return arg.is_object() && !arg.contains("code"); }

// A failure as JSON, with this code and, if one is given, this reason.
MATCHER_P(FailsWith, code, "") { return StringAt(arg, "code") == code; }
MATCHER_P2(FailsWith, code, reason, "") { return StringAt(arg, "code") == code && StringAt(arg, "reason") == reason; }

// The string under a key matches.
MATCHER_P2(Text, key, matcher, "") { return ::testing::Value(StringAt(arg, key), matcher); }

// An absl::Status or StatusOr with this code.
MATCHER_P(HasCode, code, "") {
  *result_listener << StatusOf(arg);
  return CodeOf(StatusOf(arg)) == code;
}

}  // namespace browserd::testing

namespace nlohmann {
inline void PrintTo(const json& value, std::ostream* out) { *out << browserd::DumpJson(value).substr(0, 3000); }
}  // namespace nlohmann
