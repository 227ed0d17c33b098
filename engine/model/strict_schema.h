#pragma once

#include <string>

#include "policy/json.h"

namespace browserd {

// Whether the API's strict JSON output takes `schema`, by its documented rules. In doubt it does not.
bool FitsOpenAiStrict(const Json& schema);
bool FitsAnthropicStrict(const Json& schema);

// Compact JSON with each schema's properties in the order of its `required`. Json itself keeps keys sorted, but a model
// writes them as the schema lists them, and its reasons should come before its decision.
std::string DumpInRequiredOrder(const Json& json);

}  // namespace browserd
