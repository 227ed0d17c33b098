#pragma once

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/server_builder.h>

#include "policy/url.h"
#include "server/setup.h"

namespace browserd {

// Where and how a server listens. Everything here fails with `invalid_argument`, naming the setting.

struct Addresses {
  // Refuses any but loopback to a server that needs no keys.
  static absl::StatusOr<Addresses> From(const Setup& setup);

  HostPort grpc;
  HostPort http;
};

// The address that other replicas are told, given the one that was bound.
absl::StatusOr<std::string> AdvertisedAddress(const v1::Config& config, const HostPort& bound);
absl::StatusOr<std::string> PublicUrl(const v1::Config& config, HostPort bound);

// Keeps connections checked and, in a fleet, moving.
absl::Status TuneConnections(const v1::Config& config, grpc::ServerBuilder& builder);

// The gRPC port's credentials, whose certificates can be replaced while it listens.
class ServerTls {
 public:
  absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Credentials(const std::optional<TlsIdentity>& identity);
  absl::Status Use(const TlsIdentity& identity);

 private:
  std::shared_ptr<grpc::experimental::InMemoryCertificateProvider> provider_;
};

}  // namespace browserd
