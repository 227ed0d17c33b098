#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include "policy/json.h"

// What follows from the `rule` options on a request's fields.
namespace browserd {

// Fails with `invalid_argument` and names the field.
absl::Status CheckFields(const google::protobuf::Message& message);

// The fields that are set, fit for a log: what is unlogged shows only its size, and the rest is redacted and cut.
Json LoggableFields(const google::protobuf::Message& message);

}  // namespace browserd
