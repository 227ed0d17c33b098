#include "policy/json.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <climits>

#include "policy/error.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kEscapeSize = 6;
constexpr int kMaxDepth = 100;

enum class Half : uint8_t { kNone, kHigh, kLow };

Half HalfAt(std::string_view text, size_t at) {
  unsigned unit = 0;
  if (at + kEscapeSize > text.size() || text.substr(at, 2) != "\\u" ||
      !absl::SimpleHexAtoi(text.substr(at + 2, 4), &unit) || unit < 0xD800 || unit > 0xDFFF) {
    return Half::kNone;
  }
  return unit < 0xDC00 ? Half::kHigh : Half::kLow;
}

void ReplaceLoneSurrogates(std::string& text) {
  for (size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    const Half half = HalfAt(text, at);
    if (half == Half::kHigh && HalfAt(text, at + kEscapeSize) == Half::kLow) {
      at += kEscapeSize;
    } else if (half != Half::kNone) {
      text.replace(at, kEscapeSize, "\\ufffd");
    }
  }
}

}  // namespace

bool IsDeeperThan(const Json& json, int levels) {
  return json.is_structured() &&
         (levels == 0 || std::ranges::any_of(json, [&](const Json& item) { return IsDeeperThan(item, levels - 1); }));
}

absl::StatusOr<Json> ParseJson(std::string text) {
  ReplaceLoneSurrogates(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    // Drops the library's tag, and its quotation of the input, which may hold a secret.
    std::string_view cause = error.what();
    cause = cause.substr(cause.find("] ") + 2);
    return Invalid(absl::StrCat("not valid JSON: ", Shorten(cause.substr(0, cause.find("; last read")), 200)));
  }
}

absl::StatusOr<Json> ParseShallowJson(std::string text) {
  ASSIGN_OR_RETURN(Json json, ParseJson(std::move(text)));
  if (IsDeeperThan(json, kMaxDepth)) return Invalid(absl::StrCat("JSON is nested more than ", kMaxDepth, " deep"));
  return json;
}

std::string DumpJson(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

const Json& At(const Json& json, std::string_view key) {
  static const Json kNull;
  const auto found = json.find(key);
  return found == json.end() ? kNull : *found;
}

Json Pick(const Json& json, std::initializer_list<std::string_view> keys) {
  Json picked = Json::object();
  for (const std::string_view key : keys) {
    if (json.contains(key)) picked[key] = At(json, key);
  }
  return picked;
}

const std::string& AsString(const Json& json) {
  static const std::string kEmpty;
  return json.is_string() ? json.get_ref<const std::string&>() : kEmpty;
}

double AsNumber(const Json& json) { return json.is_number() ? json.get<double>() : 0; }

int AsInt(const Json& json) { return static_cast<int>(std::clamp<double>(AsNumber(json), INT_MIN, INT_MAX)); }

}  // namespace browserd
