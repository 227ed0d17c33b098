#pragma once

#include <google/protobuf/descriptor.h>

#include <vector>

namespace browserd {

// One place in the request of one method.
struct RequestField {
  const google::protobuf::MethodDescriptor* method;
  // The fields that lead to its message.
  std::vector<const google::protobuf::FieldDescriptor*> way;
  const google::protobuf::FieldDescriptor* field;
};

struct FieldLimit {
  enum Kind : uint8_t { kBytes, kKeyBytes, kItems };

  Kind kind;
  int most;
};

// Every field, at any depth, of the request of every method of the API.
std::vector<RequestField> RequestFields();

// What its `rule` says of its size.
std::vector<FieldLimit> LimitsOf(const google::protobuf::FieldDescriptor& field);

bool IsJson(const google::protobuf::FieldDescriptor& field);

}  // namespace browserd
