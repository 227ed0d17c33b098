#include "engine/net/service_dialer.h"

#include <absl/strings/str_cat.h>
#include <openssl/x509v3.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/cancel_after.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <cstdlib>

namespace browserd {
namespace {

using asio::ip::tcp;

constexpr auto kAttemptLimit = 4s;
constexpr auto kLastAttemptLimit = 20s;
constexpr auto kResult = asio::as_tuple(asio::use_awaitable);
constexpr std::array kSystemBundles = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                       "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

// OpenSSL's own default paths lie under the folder that it was built in.
void TrustSystemAuthorities(SSL_CTX* context) {
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing changes the environment.
  const char* file = std::getenv("SSL_CERT_FILE");
  const char* folders = std::getenv("SSL_CERT_DIR");
  // NOLINTEND(concurrency-mt-unsafe)
  const bool has_file = file != nullptr && *file != 0;
  const bool has_folders = folders != nullptr && *folders != 0;
  if (has_file) SSL_CTX_load_verify_file(context, file);
  if (has_folders) SSL_CTX_load_verify_dir(context, folders);
  if (has_file || has_folders) return;
  for (const char* bundle : kSystemBundles) {
    if (SSL_CTX_load_verify_file(context, bundle) == 1) return;
  }
  SSL_CTX_load_verify_dir(context, "/etc/ssl/certs");
}

std::unique_ptr<asio::ssl::context> MakeTlsContext() {
  auto context = std::make_unique<asio::ssl::context>(asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  context->set_verify_mode(asio::ssl::verify_peer);
  TrustSystemAuthorities(context->native_handle());
  return context;
}

bool ExpectHost(SSL* ssl, const std::string& host) {
  X509_VERIFY_PARAM* checks = SSL_get0_param(ssl);
  // SNI carries only names.
  if (Address::Parse(host)) return X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) == 1;
  X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) == 1 &&
         SSL_set_tlsext_host_name(ssl, host.c_str()) == 1;
}

Task<> Connect(ServiceStream& stream, const std::vector<Address>& addresses, const HostPort& server) {
  boost::system::error_code first_error;
  for (const Address& address : addresses) {
    if (stream.closed) break;
    stream.socket = tcp::socket(stream.socket.get_executor());
    const tcp::endpoint endpoint(asio::ip::make_address(address.ToString()), server.port);
    const auto limit = &address == &addresses.back() ? kLastAttemptLimit : kAttemptLimit;
    auto [error] = co_await stream.socket.async_connect(endpoint, asio::cancel_after(limit, kResult));
    if (!error) {
      std::ignore = stream.socket.set_option(tcp::no_delay(true), error);
      co_return absl::OkStatus();
    }
    if (!first_error) first_error = error == asio::error::operation_aborted ? asio::error::timed_out : error;
  }
  co_return Error(code::kUnreachable,
                  absl::StrCat("could not connect to ", server.ToString(), ": ", first_error.message()), "connect");
}

}  // namespace

void ServiceStream::Close() {
  closed = true;
  boost::system::error_code ignored;
  std::ignore = socket.close(ignored);
}

Task<> ServiceDialer::Dial(ServiceStream& stream, const HostPort& server, bool secure) {
  if (stream.closed) co_return Error(code::kUnreachable, "the connection was given up", "connect");
  if (!resolver_) resolver_.emplace();
  const absl::StatusOr<std::vector<Address>> addresses = co_await resolver_->Resolve(server.host);
  if (!addresses.ok()) co_return Error(code::kUnreachable, addresses.status().message(), "dns");
  CO_RETURN_IF_ERROR(co_await Connect(stream, *addresses, server));
  if (secure) co_return co_await Handshake(stream, server);
  co_return absl::OkStatus();
}

Task<> ServiceDialer::Handshake(ServiceStream& stream, const HostPort& server) {
  co_await loop_.Offload([this] { std::call_once(tls_made_, [this] { tls_ = MakeTlsContext(); }); });
  auto& tls = stream.tls.emplace(stream.socket, *tls_);
  const std::string failed = absl::StrCat("no secure connection to ", server.ToString(), ": ");
  if (!ExpectHost(tls.native_handle(), server.host)) {
    co_return Error(code::kUnreachable, failed + "its name cannot be checked", "tls");
  }
  const auto [error] = co_await tls.async_handshake(asio::ssl::stream_base::client, kResult);
  if (!error) co_return absl::OkStatus();
  if (const auto verdict = SSL_get_verify_result(tls.native_handle()); verdict != X509_V_OK) {
    co_return Error(code::kUnreachable,
                    absl::StrCat(failed, "its certificate was refused: ", X509_verify_cert_error_string(verdict)),
                    "tls");
  }
  const bool by_protocol = error.category() == asio::error::get_ssl_category();
  co_return Error(code::kUnreachable, failed + error.message(), by_protocol ? "tls" : "connect");
}

}  // namespace browserd
