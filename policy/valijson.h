#pragma once

// valijson, made to compile with this toolchain. Include this instead of its own headers.

// Without this, it aborts where it would throw.
#define VALIJSON_USE_EXCEPTIONS 1

#include <nlohmann/json.hpp>

namespace valijson::adapters {
class NlohmannJsonArray;
class NlohmannJsonObject;
}  // namespace valijson::adapters

// Stops nlohmann from asking whether these convert to JSON while their iterators are still incomplete types.
template <>
struct nlohmann::adl_serializer<valijson::adapters::NlohmannJsonArray> {};
template <>
struct nlohmann::adl_serializer<valijson::adapters::NlohmannJsonObject> {};

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/validation_results.hpp>
#include <valijson/validator.hpp>
