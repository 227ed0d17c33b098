#include "engine/net/tls_client.h"

#include <openssl/x509v3.h>

#include <array>
#include <cstdlib>

#include "engine/base/environment.h"
#include "policy/address.h"

namespace browserd {
namespace {

constexpr std::array kSystemBundles = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                       "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

// OpenSSL's own default paths lie under the folder that it was built in.
void TrustSystemAuthorities(SSL_CTX* context) {
  const std::string file = ProcessEnvironment("SSL_CERT_FILE");
  const std::string folders = ProcessEnvironment("SSL_CERT_DIR");
  if (!file.empty()) SSL_CTX_load_verify_file(context, file.c_str());
  if (!folders.empty()) SSL_CTX_load_verify_dir(context, folders.c_str());
  if (!file.empty() || !folders.empty()) return;
  for (const char* bundle : kSystemBundles) {
    if (SSL_CTX_load_verify_file(context, bundle) == 1) return;
  }
  SSL_CTX_load_verify_dir(context, "/etc/ssl/certs");
}

}  // namespace

std::unique_ptr<asio::ssl::context> MakeTlsContext(bool trust_system) {
  auto context = std::make_unique<asio::ssl::context>(asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  context->set_verify_mode(asio::ssl::verify_peer);
  if (trust_system) TrustSystemAuthorities(context->native_handle());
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

}  // namespace browserd
