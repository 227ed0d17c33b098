#pragma once

#include <absl/status/statusor.h>
#include <google/protobuf/descriptor.h>

#include <string>
#include <vector>

#include "policy/json.h"

// The tools, derived from the protos and their comments.
namespace browserd::mcp {

struct Tool {
  std::string name;
  // Its own arguments: a ReadRequest, an ExecuteRequest or a command.
  const google::protobuf::Descriptor* type = nullptr;
  // Its field of CommandRequest, if it is a command.
  const google::protobuf::FieldDescriptor* command = nullptr;
  // As tools/list shows it.
  Json listing;
};

// The core set is what most work needs, and is small enough to leave in every prompt.
const std::vector<Tool>& Tools(bool all);

// Null if there is none.
const Tool* FindTool(std::string_view name, bool all);

// The tool's whole request as JSON. An argument that its listing does not show is refused.
absl::StatusOr<Json> RequestJson(const Tool& tool, Json arguments);

}  // namespace browserd::mcp
