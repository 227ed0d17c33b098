#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/base/call.h"
#include "engine/net/http_message.h"
#include "engine/net/web_socket.h"
#include "policy/url.h"

namespace browserd {

// One request to our HTTP port, and the ways to answer it. Use exactly one of them.
class HttpCall {
 public:
  virtual ~HttpCall() = default;

  // Its `url` is the path and query, and its headers' names are in lower case.
  virtual const HttpRequest& request() const = 0;
  // Empty if there is none.
  virtual std::string Header(std::string_view name) const = 0;
  // Cancelled when the client hangs up or the server stops.
  virtual const Call& call() const = 0;
  virtual bool has_client_certificate() const = 0;

  virtual Task<> Respond(HttpResponse response) = 0;
  // Sends the head now. The body is what Write() is given, until the handler returns.
  virtual Task<> BeginStream(HttpResponse head) = 0;
  virtual Task<> Write(std::string bytes) = 0;
  // The socket is closed when the handler returns.
  virtual Task<std::shared_ptr<WebSocket>> Upgrade(size_t max_message_bytes) = 0;
};

// PEM text.
struct TlsIdentity {
  std::string certificates;
  std::string key;
  // If there are any, clients are asked for a certificate, and one that is given must be from these.
  std::string client_authorities;

  bool operator==(const TlsIdentity&) const = default;
};

// An HTTP/1.1 server with bounded connections, heads, bodies and waits. Use only on the loop's thread, or before it
// runs.
class HttpServer {
 public:
  using Handler = std::function<Task<>(HttpCall&)>;

  // Fails with `engine_unavailable` if the port cannot be had.
  static absl::StatusOr<std::shared_ptr<HttpServer>> Listen(Loop& loop, const HostPort& address, Handler handler);

  virtual ~HttpServer() = default;

  virtual uint16_t port() const = 0;
  // For connections from now on. Fails with `invalid_argument`, and then changes nothing.
  virtual absl::Status UseTls(const TlsIdentity& identity) = 0;
  // Stops listening and cancels every call.
  virtual void Stop() = 0;
};

}  // namespace browserd
