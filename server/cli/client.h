#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/client_context.h>

#include <memory>

#include "browserd/v1/browser.grpc.pb.h"
#include "server/cli/invocation.h"
#include "server/cli/signals.h"
#include "server/rpc/stream.h"
#include "server/server.h"

namespace browserd::cli {

// One call to the server that was named, or else to one started in this process. Ctrl-C cancels it on the server.
class Client {
 public:
  // `on_stop` is for calls besides the one, and runs on another thread.
  static absl::StatusOr<std::unique_ptr<Client>> Connect(
      const Invocation& invocation, std::function<void()> on_stop = [] {});
  explicit Client(std::function<void()> on_stop);

  v1::Browser::Stub& stub() { return *stub_; }
  grpc::ClientContext* context() { return &context_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  // The key and the like, which context() has already and any further call needs.
  const Metadata& metadata() const { return metadata_; }
  void Introduce(grpc::ClientContext& context) const;

  // Makes the one call, to a method such as "Management/ListLogs". `on_each` is called for each response.
  absl::Status Ask(std::string_view method, const google::protobuf::Message& request,
                   google::protobuf::Message& response, const std::function<void()>& on_each = nullptr);

 private:
  std::unique_ptr<Server> own_server_;
  std::shared_ptr<grpc::Channel> channel_;
  Metadata metadata_;
  std::unique_ptr<v1::Browser::Stub> stub_;
  grpc::ClientContext context_;
  StopListener on_stop_;
};

}  // namespace browserd::cli
