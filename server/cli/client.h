#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/client_context.h>

#include <memory>

#include "browserd/v1/browser.grpc.pb.h"
#include "server/cli/invocation.h"
#include "server/cli/signals.h"
#include "server/server.h"

namespace browserd::cli {

// One call to the server that was named, or else to one started in this process. Ctrl-C cancels it on the server.
class Client {
 public:
  static absl::StatusOr<std::unique_ptr<Client>> Connect(const Invocation& invocation);

  v1::Browser::Stub& stub() { return *stub_; }
  grpc::ClientContext* context() { return &context_; }

 private:
  std::unique_ptr<Server> own_server_;
  std::unique_ptr<v1::Browser::Stub> stub_;
  grpc::ClientContext context_;
  StopListener on_stop_{[this] { context_.TryCancel(); }};
};

}  // namespace browserd::cli
