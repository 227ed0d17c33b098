#include "server/rpc/blocking.h"

#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/support/sync_stream.h>

#include "server/rpc/status.h"

namespace browserd {

absl::Status CallAndWait(grpc::Channel& channel, grpc::ClientContext& context, std::string_view method,
                         const google::protobuf::Message& request, google::protobuf::Message& response,
                         const std::function<void()>& on_each) {
  using google::protobuf::Message;
  const std::string path = absl::StrCat("/browserd.v1.", method);
  const std::unique_ptr<grpc::ClientReader<Message>> reader(grpc::internal::ClientReaderFactory<Message>::Create(
      &channel, {path.c_str(), grpc::internal::RpcMethod::SERVER_STREAMING}, &context, request));
  for (const std::unique_ptr<Message> next(response.New()); reader->Read(next.get());) {
    response.GetReflection()->Swap(&response, next.get());
    if (on_each) on_each();
  }
  return FromRpcStatus(reader->Finish());
}

}  // namespace browserd
