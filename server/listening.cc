#include "server/listening.h"

#include "policy/address.h"
#include "policy/limits.h"

namespace browserd {

namespace {

bool IsEverywhere(const HostPort& address) { return address.host == "0.0.0.0" || address.host == "::"; }

absl::StatusOr<HostPort> ListenAddress(const std::string& text, std::string_view key, bool has_keys) {
  absl::StatusOr<HostPort> parsed = ParseHostPort(text);
  if (!parsed.ok()) return WithContext(parsed.status(), key);
  const std::optional<Address> address = Address::Parse(parsed->host);
  if (has_keys || parsed->host == "localhost" ||
      (address && address->IsLoopbackOrUnspecified() && !IsEverywhere(*parsed)))
    return parsed;
  return Invalid(absl::StrCat(key, ": a server without API keys listens on loopback only, not on ", parsed->host,
                              "; list agents in its configuration"));
}

}  // namespace

absl::StatusOr<Addresses> Addresses::From(const Setup& setup) {
  Addresses addresses;
  ASSIGN_OR_RETURN(addresses.grpc, ListenAddress(setup.config.listen(), "listen", setup.needs_keys()));
  ASSIGN_OR_RETURN(addresses.http, ListenAddress(setup.config.http_listen(), "httpListen", setup.needs_keys()));
  return addresses;
}

absl::StatusOr<std::string> AdvertisedAddress(const v1::Config& config, const HostPort& bound) {
  const absl::StatusOr<HostPort> address = config.has_advertise() ? ParseHostPort(config.advertise()) : bound;
  if (!address.ok()) return WithContext(address.status(), "advertise");
  if (config.has_store() && IsEverywhere(*address))
    return Invalid("advertise must say at which address other replicas reach this one");
  return address->ToString();
}

absl::StatusOr<std::string> PublicUrl(const v1::Config& config, HostPort bound) {
  if (IsEverywhere(bound)) bound.host = "localhost";
  if (!config.has_public_url()) return absl::StrCat(config.has_tls() ? "https://" : "http://", bound.ToString());
  const absl::StatusOr<Url> url = ParsePageUrl(config.public_url());
  if (!url.ok()) return WithContext(url.status(), "publicUrl");
  if (url->target != "/") return Invalid("publicUrl must have no path");
  return url->Origin();
}

absl::Status TuneConnections(const v1::Config& config, grpc::ServerBuilder& builder) {
  // Otherwise a second server would silently share the port, and its sessions would be found half of the time.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1000);
  const int age = config.has_max_connection_age_seconds() ? config.max_connection_age_seconds() : 300;
  RETURN_IF_ERROR(CheckRange(age, 1, 86'400, "maxConnectionAgeSeconds"));
  if (config.has_store()) builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, age * 1000);
  return CheckRange(config.shutdown_grace_seconds(), 0, 3600, "shutdownGraceSeconds");
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerTls::Credentials(
    const std::optional<TlsIdentity>& identity) {
  if (!identity) return grpc::InsecureServerCredentials();
  provider_ = std::make_shared<grpc::experimental::InMemoryCertificateProvider>();
  RETURN_IF_ERROR(Use(*identity));
  ASSIGN_OR_RETURN(auto options, grpc::experimental::TlsServerCredentialsOptions::Create(provider_));
  if (!identity->client_authorities.empty()) {
    options.set_root_certificate_provider(provider_);
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

absl::Status ServerTls::Use(const TlsIdentity& identity) {
  absl::Status used = provider_->UpdateIdentityKeyCertPair(
      std::vector<grpc::experimental::IdentityKeyOrSignerCertPair>{{identity.key, identity.certificates}});
  if (!identity.client_authorities.empty()) used.Update(provider_->UpdateRoot(identity.client_authorities));
  return used.ok() ? used : Invalid(absl::StrCat("tls: ", used.message()));
}

}  // namespace browserd
