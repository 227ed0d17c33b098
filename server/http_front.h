#pragma once

#include <grpcpp/channel.h>

#include <thread>

#include "engine/logs/metrics.h"
#include "engine/net/http_server.h"
#include "policy/url.h"
#include "server/gate.h"
#include "server/health.h"
#include "server/mcp/http_endpoint.h"

namespace browserd {

// The HTTP port, on a thread of its own so that probes are answered while the engine is busy. What it serves beyond
// probes and metrics is a client of the gRPC service, and so can skip none of its rules.
class HttpFront {
 public:
  HttpFront(const Gate& gate, const Health& health, const Metrics& metrics)
      : gate_(gate), health_(health), metrics_(metrics) {}
  // Ends every call.
  ~HttpFront();

  // Binds the port, and gives its number.
  absl::StatusOr<uint16_t> Listen(const HostPort& address, const std::optional<TlsIdentity>& tls);
  void Serve(std::shared_ptr<grpc::Channel> channel, const std::string& public_url);
  // Fails, and changes nothing, if the identity cannot be used. Only once it serves.
  absl::Status UseTls(const TlsIdentity& identity);

 private:
  Task<> Route(HttpCall& http);
  absl::Status CheckSource(const HttpCall& http, bool host_matters) const;

  const Gate& gate_;
  const Health& health_;
  const Metrics& metrics_;
  Loop loop_;
  std::shared_ptr<HttpServer> server_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<mcp::HttpEndpoint> mcp_;
  std::string public_origin_;
  bool secure_ = false;
  bool needs_client_certificates_ = false;
  std::jthread thread_;
};

}  // namespace browserd
