#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "policy/json.h"

// Finding the schemas inside a JSON Schema, as opposed to data that looks like one under `const` or `default`.
namespace browserd {

// What a subschema is applied to.
enum class Reach : uint8_t { kSameValue, kInside, kNothing };

struct Subschema {
  std::string_view keyword;
  // Its property name or index, if the keyword holds several.
  std::string key;
  const Json* schema;
  Reach reach;
};

// Those directly inside `schema`, definitions included. A `$ref` is not followed.
std::vector<Subschema> SubschemasOf(const Json& schema);

// What a reference such as "#/$defs/Item" points to. Null if it is not a pointer to something in `root`.
const Json* ResolveRef(const Json& root, std::string_view ref);

}  // namespace browserd
