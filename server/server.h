#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/channel.h>
#include <grpcpp/support/channel_arguments.h>

#include <memory>
#include <string>

#include "browserd/v1/config.pb.h"

namespace browserd {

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

  // With the port that was bound, if 0 was asked for.
  const std::string& address() const { return address_; }

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace browserd
