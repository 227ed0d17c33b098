#include "policy/schema_walk.h"

#include <curl/curl.h>

#include <memory>

namespace browserd {
namespace {

struct Applicator {
  std::string_view keyword;
  Reach reach;
  bool by_name = false;
};

using enum Reach;
constexpr Applicator kApplicators[] = {
    {"$defs", kNothing, true},
    {"additionalItems", kInside},
    {"additionalProperties", kInside},
    {"allOf", kSameValue},
    {"anyOf", kSameValue},
    {"contains", kInside},
    {"definitions", kNothing, true},
    {"dependencies", kSameValue, true},
    {"dependentSchemas", kSameValue, true},
    {"else", kSameValue},
    {"if", kSameValue},
    {"items", kInside},
    {"not", kSameValue},
    {"oneOf", kSameValue},
    {"patternProperties", kInside, true},
    {"prefixItems", kInside},
    {"properties", kInside, true},
    {"propertyNames", kInside},
    {"then", kSameValue},
};

}  // namespace

std::vector<Subschema> SubschemasOf(const Json& schema) {
  std::vector<Subschema> found;
  for (const auto& [keyword, reach, by_name] : kApplicators) {
    const auto value = schema.find(keyword);
    if (value == schema.end()) continue;
    if (!by_name && !value->is_array()) {
      found.push_back({keyword, "", &*value, reach});
      continue;
    }
    for (const auto& item : value->items()) {
      const bool lists_names = keyword == "dependencies" && item.value().is_array();
      if (!lists_names) found.push_back({keyword, item.key(), &item.value(), reach});
    }
  }
  return found;
}

const Json* ResolveRef(const Json& root, std::string_view ref) {
  if (!ref.starts_with('#')) return nullptr;
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> pointer(
      curl_easy_unescape(nullptr, std::string(ref.substr(1)).c_str(), 0, &size), curl_free);
  try {
    return &root.at(Json::json_pointer(std::string(pointer.get(), size)));
  } catch (const Json::exception&) {
    return nullptr;
  }
}

}  // namespace browserd
