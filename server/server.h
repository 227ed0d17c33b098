#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/channel.h>
#include <grpcpp/support/channel_arguments.h>

#include <memory>
#include <string>

#include "browserd/v1/config.pb.h"

namespace grpc {
class ServerBuilder;
}

namespace browserd {

struct Addresses;
struct Setup;

// The engine behind a gRPC server. Destroying it ends the calls in hand and every Chromium.
class Server {
 public:
  enum class Mode : uint8_t {
    kListening,
    // Opens no port: for a client that was given no server.
    kInProcess,
  };

  static absl::StatusOr<std::unique_ptr<Server>> Start(const v1::Config& config, Mode mode);

  Server();
  ~Server();

  std::shared_ptr<grpc::Channel> InProcessChannel(const grpc::ChannelArguments& arguments) const;

  // From now on, agents, keys, browsers and certificates follow their files. The arguments are LoadConfig's.
  void Follow(const std::string& config_path, const v1::Config& flags);

  // Fails readiness, opens no more sessions, and serves those in hand until they end or the grace period does.
  void Drain();
  // Ends the grace period now. From any thread.
  void CutShort();

  const std::string& http_address() const { return http_address_; }
  // With the port that was bound, if 0 was asked for.
  const std::string& address() const { return address_; }

 private:
  struct Parts;

  absl::Status Listen(Addresses bound, grpc::ServerBuilder& builder);
  absl::Status Apply(const Setup& setup);
  void Tick();
  std::unique_ptr<Parts> parts_;
  std::string address_;
  std::string http_address_;
};

}  // namespace browserd
