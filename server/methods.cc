#include "server/methods.h"

#include "engine/engine.h"

namespace browserd {

absl::Status Rpc::Count() const { return hops > 0 ? absl::OkStatus() : engine.tenants().CountRequest(caller.agent); }

std::string NameOf(const google::protobuf::MethodDescriptor& method) {
  return absl::StrCat(method.service()->name(), "/", method.name());
}

Task<> ReadRequest(Rpc& rpc, google::protobuf::Message& request) {
  CO_ASSIGN_OR_RETURN(const bool arrived, co_await rpc.stream.Read(request));
  co_return arrived ? absl::OkStatus() : Invalid("the call has no request");
}

}  // namespace browserd
