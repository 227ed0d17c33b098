#pragma once

#include <google/protobuf/message.h>

#include <memory>

namespace browserd {

// An empty message of a type that is compiled in.
inline std::unique_ptr<google::protobuf::Message> NewMessage(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<google::protobuf::Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

}  // namespace browserd
