#pragma once

#include <google/protobuf/descriptor.h>

#include <functional>
#include <string>
#include <vector>

#include "policy/json.h"

// The arguments that a model may give, derived from the protos: for a run's model, and for MCP's tools.
namespace browserd {

struct SchemaStyle {
  using Field = google::protobuf::FieldDescriptor;

  std::function<bool(const Field&)> offers;
  // Without it, the schema has the form that the model APIs' strict modes take: no descriptions, no ranges, and every
  // property required, so that "" and 0 stand for what is left out.
  std::function<std::string(const Field&)> describe;
};

// The JSON Schema of a request message, as FromJson() reads it.
Json SchemaOf(const google::protobuf::Descriptor& type, const SchemaStyle& style);
Json SchemaOf(const google::protobuf::FieldDescriptor& field, const SchemaStyle& style);

// An object schema in the strict form. The model writes the properties in this order.
Json ObjectSchema(const std::vector<std::pair<std::string, Json>>& properties);

}  // namespace browserd
