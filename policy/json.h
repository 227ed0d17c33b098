#pragma once

#include <absl/status/statusor.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace browserd {

using Json = nlohmann::json;

// Parses JSON from Chromium or a page. Half of a surrogate pair, which JavaScript allows, becomes U+FFFD.
absl::StatusOr<Json> ParseJson(std::string text);

// The same for text from a caller, an operator or a model: nesting past 100 levels is refused too.
absl::StatusOr<Json> ParseShallowJson(std::string text);

bool IsDeeperThan(const Json& json, int levels);

// Compact JSON. Bytes that are not UTF-8 become U+FFFD.
std::string DumpJson(const Json& json);

// Lookups that never throw: what is missing or of another type reads as null, empty, zero or false.
const Json& At(const Json& json, std::string_view key);
template <typename... Keys>
const Json& At(const Json& json, std::string_view first, std::string_view second, Keys... rest) {
  return At(At(json, first), second, rest...);
}

// An object with those of the keys that `json` has.
Json Pick(const Json& json, std::initializer_list<std::string_view> keys);

const std::string& AsString(const Json& json);
double AsNumber(const Json& json);
int AsInt(const Json& json);

template <typename... Keys>
const std::string& StringAt(const Json& json, Keys... keys) {
  return AsString(At(json, keys...));
}
template <typename... Keys>
double NumberAt(const Json& json, Keys... keys) {
  return AsNumber(At(json, keys...));
}
template <typename... Keys>
int IntAt(const Json& json, Keys... keys) {
  return AsInt(At(json, keys...));
}
template <typename... Keys>
bool FlagAt(const Json& json, Keys... keys) {
  const Json& value = At(json, keys...);
  return value.is_boolean() && value.get<bool>();
}

}  // namespace browserd
