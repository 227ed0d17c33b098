#pragma once

#include <boost/asio/ssl/context.hpp>
#include <memory>
#include <string>

#include "engine/base/task.h"

namespace browserd {

// For connections that verify their server. It is slow with `trust_system`, which reads SSL_CERT_FILE and SSL_CERT_DIR,
// or else the system's authorities.
std::unique_ptr<asio::ssl::context> MakeTlsContext(bool trust_system = true);

// Makes the handshake ask for `host`, and fail unless the certificate is for it. Gives false if that cannot be checked.
bool ExpectHost(SSL* ssl, const std::string& host);

}  // namespace browserd
