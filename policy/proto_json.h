#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include <string>
#include <vector>

#include "policy/json.h"

// Protobuf's JSON mapping, with enum values spelled the short way ("text" for FORMAT_TEXT).
namespace browserd {

// Fails with `invalid_argument` and names the place, such as "browsers[1].engine".
absl::Status FromJson(Json json, google::protobuf::Message& message);

// Fields without presence are written even when empty; unspecified enums are left out.
Json ToJson(const google::protobuf::Message& message);

std::string Spelling(const google::protobuf::EnumValueDescriptor& value);
std::vector<std::string> Spellings(const google::protobuf::EnumDescriptor& type);

template <typename Enum>
  requires google::protobuf::is_proto_enum<Enum>::value
std::string Spelling(Enum value) {
  const auto* described = google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value);
  return described == nullptr ? "" : Spelling(*described);
}

}  // namespace browserd
