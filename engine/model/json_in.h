#pragma once

#include <string_view>

#include "policy/json.h"

namespace browserd {

// The JSON in a model's reply: all of it, or else the longest object after any <think> block, whatever code fences and
// prose surround it. Fails with `invalid_argument` and a message fit to send back.
absl::StatusOr<Json> JsonIn(std::string_view text);

}  // namespace browserd
