#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include <set>

#include "policy/json_schema.h"
#include "policy/schema_walk.h"

namespace browserd {
namespace {

// The schemas in `root` that have a `$ref`.
std::vector<Json*> Referrers(Json& root) {
  std::vector<Json*> referrers;
  std::set<const Json*> seen;
  for (std::vector<const Json*> open = {&root}; !open.empty();) {
    const Json* schema = open.back();
    open.pop_back();
    if (!seen.insert(schema).second) continue;
    for (const Subschema& inner : SubschemasOf(*schema)) open.push_back(inner.schema);
    if (const Json* target = ResolveRef(root, StringAt(*schema, "$ref"))) {
      referrers.push_back(const_cast<Json*>(schema));
      open.push_back(target);
    }
  }
  return referrers;
}

// A name that none of `definitions` starts with.
std::string FreePrefix(const Json& definitions) {
  for (int number = 1;; ++number) {
    std::string prefix = absl::StrCat("s", number);
    if (std::ranges::none_of(definitions.items(), [&](const auto& item) { return item.key().starts_with(prefix); })) {
      return prefix;
    }
  }
}

}  // namespace

Json EmbedSchema(Json outer, const Json::json_pointer& at, const Json& inner) {
  const std::string prefix = FreePrefix(At(outer, "$defs"));
  Json placed = inner;
  bool refers_to_root = false;
  for (Json* referrer : Referrers(placed)) {
    const std::string ref = absl::StrReplaceAll(StringAt(*referrer, "$ref"), {{"%24", "$"}});
    std::string_view rest = ref;
    std::string_view infix;
    if (absl::ConsumePrefix(&rest, "#/$defs/")) {
      infix = "_";
    } else if (absl::ConsumePrefix(&rest, "#/definitions/")) {
      infix = "d_";
    } else {
      rest.remove_prefix(1);
      refers_to_root = true;
    }
    (*referrer)["$ref"] = absl::StrCat("#/$defs/", prefix, infix, rest);
  }
  for (const auto& item : At(placed, "$defs").items()) outer["$defs"][prefix + "_" + item.key()] = item.value();
  for (const auto& item : At(placed, "definitions").items()) outer["$defs"][prefix + "d_" + item.key()] = item.value();
  if (placed.is_object()) {
    for (const char* keyword : {"$defs", "definitions", "$id", "$schema"}) placed.erase(keyword);
  }
  if (refers_to_root) outer["$defs"][prefix] = std::exchange(placed, {{"$ref", "#/$defs/" + prefix}});
  outer[at] = std::move(placed);
  return outer;
}

}  // namespace browserd
