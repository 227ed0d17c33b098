#include "engine/model/strict_schema.h"

#include <absl/strings/str_cat.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "policy/schema_walk.h"

namespace browserd {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr Words kCommonKeywords = {"$defs",   "$ref",       "$schema",     "additionalProperties",
                                   "anyOf",   "const",      "definitions", "description",
                                   "enum",    "format",     "items",       "minItems",
                                   "pattern", "properties", "required",    "title",
                                   "type"};
constexpr Words kOpenAiKeywords = {"exclusiveMaximum", "exclusiveMinimum", "maxItems", "maxLength",
                                   "maximum",          "minLength",        "minimum",  "multipleOf"};
constexpr Words kFormats = {"date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uuid"};

// Anthropic's.
constexpr int kMaxOptionalProperties = 24;
constexpr int kMaxUnionProperties = 16;
// OpenAI's.
constexpr int kMaxLevels = 10;
constexpr size_t kMaxProperties = 5000;
constexpr size_t kMaxEnumValues = 1000;
constexpr size_t kMaxCharacters = 120'000;

bool HasType(const Json& schema, std::string_view name) {
  return std::ranges::any_of(At(schema, "type"), [&](const Json& type) { return AsString(type) == name; });
}

// The rules that both APIs have for one schema, apart from those inside it.
bool FitsBoth(const Json& schema, Words further_keywords) {
  static const RE2 kWholeDefinition(R"(#(/(\$defs|definitions)/[^/]+)?)");
  static const RE2 kAdvancedPattern(R"(\(\?<?[=!]|\\[1-9bBk])");
  if (!schema.is_object()) return false;
  for (const auto& item : schema.items()) {
    if (!std::ranges::contains(kCommonKeywords, item.key()) && !std::ranges::contains(further_keywords, item.key())) {
      return false;
    }
  }
  if (schema.contains("$ref")) return schema.size() == 1 && RE2::FullMatch(StringAt(schema, "$ref"), kWholeDefinition);
  if (schema.contains("anyOf")) return !schema.contains("type") && !schema.contains("properties");
  if (HasType(schema, "object") && At(schema, "additionalProperties") != false) return false;
  if (HasType(schema, "array") && !At(schema, "items").is_object()) return false;
  if (schema.contains("format") && !std::ranges::contains(kFormats, StringAt(schema, "format"))) return false;
  return schema.contains("type") && !At(schema, "const").is_structured() &&
         std::ranges::none_of(At(schema, "enum"), &Json::is_structured) &&
         !RE2::PartialMatch(StringAt(schema, "pattern"), kAdvancedPattern);
}

// Whether `fits` holds for the schema and all inside it, each with the number of objects and arrays around it.
bool AllFit(const Json& schema, absl::FunctionRef<bool(const Json&, int)> fits, int level = 0) {
  if (!fits(schema, level)) return false;
  return std::ranges::all_of(SubschemasOf(schema), [&](const Subschema& inner) {
    return inner.keyword == "additionalProperties" ||
           AllFit(*inner.schema, fits, level + (inner.reach == Reach::kInside ? 1 : 0));
  });
}

// `open` holds the schemas being visited, and `cleared` those known to lead to no cycle.
bool IsRecursive(const Json& root, const Json& schema, std::set<const Json*>& open, std::set<const Json*>& cleared) {
  constexpr size_t kTooDeepToTell = 256;
  if (cleared.contains(&schema)) return false;
  if (!open.insert(&schema).second || open.size() > kTooDeepToTell) return true;
  const Json* target = ResolveRef(root, StringAt(schema, "$ref"));
  if (target != nullptr && IsRecursive(root, *target, open, cleared)) return true;
  for (const Subschema& inner : SubschemasOf(schema)) {
    if (IsRecursive(root, *inner.schema, open, cleared)) return true;
  }
  open.erase(&schema);
  cleared.insert(&schema);
  return false;
}

// `first` lists the keys to begin with.
void Append(std::string& out, const Json& json, const Json& first) {
  if (!json.is_structured()) {
    out += DumpJson(json);
    return;
  }
  if (json.is_array()) {
    out += '[';
    for (const Json& item : json) {
      if (&item != &json.front()) out += ',';
      Append(out, item, {});
    }
    out += ']';
    return;
  }
  out += '{';
  std::set<std::string> written;
  const auto write = [&](const std::string& key) {
    if (!json.contains(key) || !written.insert(key).second) return;
    absl::StrAppend(&out, written.size() > 1 ? "," : "", DumpJson(key), ":");
    Append(out, json[key], key == "properties" ? At(json, "required") : Json());
  };
  for (const Json& key : first) write(AsString(key));
  for (const auto& item : json.items()) write(item.key());
  out += '}';
}

}  // namespace

bool FitsOpenAiStrict(const Json& schema) {
  size_t properties = 0;
  size_t enum_values = 0;
  const auto fits = [&](const Json& part, int level) {
    properties += At(part, "properties").size();
    enum_values += At(part, "enum").size();
    const Json& required = At(part, "required");
    const auto is_property = [&](const Json& name) { return At(part, "properties").contains(AsString(name)); };
    return level <= kMaxLevels && FitsBoth(part, kOpenAiKeywords) && required.size() == At(part, "properties").size() &&
           std::ranges::all_of(required, is_property) && (!HasType(part, "object") || part.contains("properties"));
  };
  return At(schema, "type") == "object" && AllFit(schema, fits) && properties <= kMaxProperties &&
         enum_values <= kMaxEnumValues && DumpJson(schema).size() <= kMaxCharacters;
}

bool FitsAnthropicStrict(const Json& schema) {
  int optional = 0;
  int unions = 0;
  const auto fits = [&](const Json& part, int /*level*/) {
    for (const auto& property : At(part, "properties").items()) {
      optional += std::ranges::contains(At(part, "required"), Json(property.key())) ? 0 : 1;
      unions += property.value().contains("anyOf") || At(property.value(), "type").is_array() ? 1 : 0;
    }
    return FitsBoth(part, {}) && IntAt(part, "minItems") <= 1;
  };
  std::set<const Json*> open;
  std::set<const Json*> cleared;
  return At(schema, "type") == "object" && AllFit(schema, fits) && optional <= kMaxOptionalProperties &&
         unions <= kMaxUnionProperties && !IsRecursive(schema, schema, open, cleared);
}

std::string DumpInRequiredOrder(const Json& json) {
  std::string out;
  Append(out, json, {});
  return out;
}

}  // namespace browserd
