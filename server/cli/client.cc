#include "server/cli/client.h"

#include <grpcpp/create_channel.h>

#include "engine/base/log.h"
#include "policy/error.h"
#include "server/config.h"

namespace browserd::cli {

absl::StatusOr<std::unique_ptr<Client>> Client::Connect(const Invocation& invocation) {
  auto client = std::make_unique<Client>();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  if (!invocation.server.empty()) {
    if (!invocation.config_path.empty() || invocation.config_flags.ByteSizeLong() > 0) {
      return Invalid("server flags have no effect on the server at " + invocation.server +
                     "; give them to `browserd serve`, or leave out --server and BROWSERD_SERVER");
    }
    client->stub_ = v1::Browser::NewStub(
        grpc::CreateCustomChannel(invocation.server, grpc::InsecureChannelCredentials(), arguments));
    return client;
  }
  ASSIGN_OR_RETURN(v1::Config config, LoadConfig(invocation.config_path, invocation.config_flags));
  if (!config.pool().has_warm_sessions()) config.mutable_pool()->set_warm_sessions(0);
  StartLogging(spdlog::level::err);
  ASSIGN_OR_RETURN(client->own_server_, Server::Start(config, Server::Mode::kInProcess));
  client->stub_ = v1::Browser::NewStub(client->own_server_->InProcessChannel(arguments));
  return client;
}

}  // namespace browserd::cli
