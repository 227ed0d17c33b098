#include "server/server.h"

#include <absl/strings/str_cat.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "server/browser_service.h"

namespace browserd {
namespace {

absl::StatusOr<HostPort> ListenAddress(const std::string& text, std::string_view key) {
  absl::StatusOr<HostPort> parsed = ParseHostPort(text);
  if (!parsed.ok()) return WithContext(parsed.status(), key);
  const std::optional<Address> address = Address::Parse(parsed->host);
  const bool everywhere = parsed->host == "0.0.0.0" || parsed->host == "::";
  if (parsed->host == "localhost" || (address && address->IsLoopbackOrUnspecified() && !everywhere)) return parsed;
  return Invalid(absl::StrCat(key, ": a server without API keys listens on loopback only, not on ", parsed->host));
}

}  // namespace

struct Server::Parts {
  std::unique_ptr<Engine> engine;
  std::unique_ptr<BrowserService> service;
  std::unique_ptr<grpc::Server> grpc;
};

Server::Server() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const v1::Config& config, Mode mode) {
  auto server = std::make_unique<Server>();
  Parts& parts = *server->parts_;
  ASSIGN_OR_RETURN(parts.engine, Engine::Start(config));
  parts.service = std::make_unique<BrowserService>(*parts.engine);

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(parts.service.get());
  // A whole upload may come in one message.
  builder.SetMaxReceiveMessageSize(kMaxFileBytes + (1 << 20));
  if (mode == Mode::kInProcess) {
    parts.grpc = builder.BuildAndStart();
    return server;
  }
  ASSIGN_OR_RETURN(HostPort listen, ListenAddress(config.listen(), "listen"));
  ASSIGN_OR_RETURN(const HostPort http_listen, ListenAddress(config.http_listen(), "httpListen"));
  // Otherwise a second server would silently share the port, and its sessions would be found half of the time.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  builder.AddListeningPort(listen.ToString(), grpc::InsecureServerCredentials(), &port);
  parts.engine->proxy().ProtectPort(listen.port);
  parts.engine->proxy().ProtectPort(http_listen.port);
  parts.grpc = builder.BuildAndStart();
  if (!parts.grpc) {
    return Error(code::kEngineUnavailable, absl::StrCat("cannot listen on ", config.listen(), "; is the port in use?"));
  }
  listen.port = port;
  parts.engine->proxy().ProtectPort(listen.port);
  server->address_ = listen.ToString();
  parts.grpc->GetHealthCheckService()->SetServingStatus(v1::Browser::service_full_name(), true);
  parts.engine->WarmUp();
  return server;
}

Server::~Server() {
  if (!parts_->grpc) return;
  parts_->grpc->GetHealthCheckService()->Shutdown();
  parts_->engine->Refuse();
  parts_->grpc->Shutdown(std::chrono::system_clock::now() + 2s);
}

std::shared_ptr<grpc::Channel> Server::InProcessChannel(const grpc::ChannelArguments& arguments) const {
  return parts_->grpc->InProcessChannel(arguments);
}

}  // namespace browserd
