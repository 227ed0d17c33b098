#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include "browserd/v1/options.pb.h"
#include "policy/json.h"

// What follows from the `rule` options on a request's fields.
namespace browserd {

const v1::FieldRule& RuleOf(const google::protobuf::FieldDescriptor& field);

// Fails with `invalid_argument` and names the field.
absl::Status CheckFields(const google::protobuf::Message& message);

// The fields that are set, fit for a log: what is unlogged shows only its size, and the rest is redacted and cut.
Json LoggableFields(const google::protobuf::Message& message);

}  // namespace browserd
