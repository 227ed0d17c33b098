#pragma once

#include <google/protobuf/message.h>

#include <map>
#include <string>

#include "engine/base/call.h"

namespace browserd {

// By lower-case name.
using Metadata = std::map<std::string, std::string>;

// Either end of an RPC of any shape, as coroutines on a loop see it. A unary call is a stream of one message each way.
class RpcStream {
 public:
  virtual ~RpcStream() = default;

  // False when the other side has finished. One at a time; after a failure, no more.
  virtual Task<bool> Read(google::protobuf::Message& message) = 0;
  // Writes in the order of the calls, and returns once gRPC has taken the message.
  virtual Task<> Write(const google::protobuf::Message& message) = 0;
};

}  // namespace browserd
