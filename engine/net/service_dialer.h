#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <mutex>
#include <optional>

#include "engine/base/loop.h"
#include "engine/egress/resolver.h"
#include "policy/url.h"

namespace browserd {

// A connection to a service. Talk through `tls` if there is one, and otherwise through `socket`.
struct ServiceStream {
  explicit ServiceStream(Loop& loop) : socket(loop.io()) {}
  ServiceStream(const ServiceStream&) = delete;
  ServiceStream& operator=(const ServiceStream&) = delete;

  // Ends whatever is under way, dialling included.
  void Close();

  asio::ip::tcp::socket socket;
  std::optional<asio::ssl::stream<asio::ip::tcp::socket&>> tls;
  bool closed = false;
};

// Connects to services that the operator named. No address is refused, so never give it one from a caller or a page.
class ServiceDialer {
 public:
  explicit ServiceDialer(Loop& loop) : loop_(loop) {}

  // Fails with `unreachable` and the reason `dns`, `connect` or `tls`. Both objects must outlive the task.
  Task<> Dial(ServiceStream& stream, const HostPort& server, bool secure);

  // Fails the name lookups that are under way, which closing a stream does not.
  void Stop() { resolver_.reset(); }

 private:
  Task<> Handshake(ServiceStream& stream, const HostPort& server);

  Loop& loop_;
  // Both are made on first use: one starts a thread, and the other parses every trusted certificate.
  std::optional<Resolver> resolver_;
  std::unique_ptr<asio::ssl::context> tls_;
  std::once_flag tls_made_;
};

}  // namespace browserd
