#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

#include "policy/json.h"
#include "policy/schema_strings.h"

namespace browserd {

// A JSON Schema that is well formed, within the limits, and made only of keywords that can be checked.
struct ReviewedSchema {
  // Every schema that the root leads to, itself included, once each. They point into the root.
  std::vector<const Json*> parts;
  std::map<std::string, TextTest> patterns;
};

// Fails with `invalid_argument`, naming the keyword and the place.
absl::StatusOr<ReviewedSchema> ReviewSchema(const Json& root);

}  // namespace browserd
