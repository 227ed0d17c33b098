#include "server/cli/client.h"

#include <absl/strings/strip.h>
#include <grpcpp/grpcpp.h>

#include "engine/base/environment.h"
#include "engine/base/log.h"
#include "policy/caller.h"
#include "policy/text.h"
#include "server/config.h"
#include "server/rpc/blocking.h"
#include "server/rpc/client.h"

namespace browserd::cli {

namespace {

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  return path.empty() ? "" : ReadFile(path, size_t{4} << 20U);
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const Invocation& invocation, grpc::ChannelArguments arguments) {
  if (!invocation.config_path.empty() || invocation.config_flags.ByteSizeLong() > 0) {
    return Invalid("server flags have no effect on the server at " + invocation.server +
                   "; give them to `browserd serve`, or leave out --server and BROWSERD_SERVER");
  }
  std::string_view target = absl::StripSuffix(absl::StripPrefix(TrimPasted(invocation.server), "http://"), "/");
  const bool secure = absl::ConsumePrefix(&target, "https://") || invocation.tls || !invocation.tls_ca.empty() ||
                      !invocation.tls_cert.empty();
  NoticeSilence(arguments, 20s, 20s);
  if (invocation.tls_cert.empty() != invocation.tls_key.empty()) return Invalid("--tls-cert and --tls-key go together");
  // gRPC would send even these to the environment's proxy, and the key with them.
  if (target.starts_with("localhost:") || target.starts_with("127.") || target.starts_with("[::1]"))
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::SslCredentialsOptions tls;
  ASSIGN_OR_RETURN(tls.pem_root_certs, ReadPem(invocation.tls_ca));
  ASSIGN_OR_RETURN(tls.pem_cert_chain, ReadPem(invocation.tls_cert));
  ASSIGN_OR_RETURN(tls.pem_private_key, ReadPem(invocation.tls_key));
  return grpc::CreateCustomChannel(std::string(target),
                                   secure ? grpc::SslCredentials(tls) : grpc::InsecureChannelCredentials(), arguments);
}

absl::StatusOr<Metadata> MetadataOf(const Invocation& invocation) {
  Metadata metadata;
  const std::string key(TrimPasted(ProcessEnvironment("BROWSERD_API_KEY")));
  if (!std::ranges::all_of(key, absl::ascii_isgraph))
    return Invalid("BROWSERD_API_KEY must be one key, of ASCII characters without spaces");
  if (!key.empty()) metadata["authorization"] = "Bearer " + key;
  if (!invocation.channel.empty()) metadata["browserd-channel"] = invocation.channel;
  if (std::string trace = ProcessEnvironment("TRACEPARENT"); IsTraceparent(trace))
    metadata["traceparent"] = std::move(trace);
  return metadata;
}

}  // namespace

Client::Client(std::function<void()> on_stop)
    : on_stop_([this, on_stop = std::move(on_stop)] {
        context_.TryCancel();
        on_stop();
      }) {}

absl::StatusOr<std::unique_ptr<Client>> Client::Connect(const Invocation& invocation, std::function<void()> on_stop) {
  auto client = std::make_unique<Client>(std::move(on_stop));
  ASSIGN_OR_RETURN(client->metadata_, MetadataOf(invocation));
  client->Introduce(client->context_);
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Left alone, gRPC would wait up to two minutes before it dials a lost server again.
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 10'000);
  if (invocation.server.empty()) {
    ASSIGN_OR_RETURN(v1::Config config, LoadConfig(invocation.config_path, invocation.config_flags));
    if (!config.pool().has_warm_sessions()) config.mutable_pool()->set_warm_sessions(0);
    StartLogging(spdlog::level::err);
    ASSIGN_OR_RETURN(client->own_server_, Server::Start(config, Server::Mode::kInProcess));
    client->channel_ = client->own_server_->InProcessChannel(arguments);
  } else {
    ASSIGN_OR_RETURN(client->channel_, Dial(invocation, arguments));
  }
  client->stub_ = v1::Browser::NewStub(client->channel_);
  return client;
}

void Client::Introduce(grpc::ClientContext& context) const {
  for (const auto& [name, value] : metadata_) context.AddMetadata(name, value);
}

absl::Status Client::Ask(std::string_view method, const google::protobuf::Message& request,
                         google::protobuf::Message& response, const std::function<void()>& on_each) {
  return CallAndWait(*channel_, context_, method, request, response, on_each);
}

}  // namespace browserd::cli
