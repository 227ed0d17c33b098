#pragma once

#include <deque>
#include <memory>

#include "engine/base/call.h"
#include "engine/net/http_message.h"

namespace browserd {

class ServiceDialer;
struct HttpExchange;
struct ServiceStream;

// An HTTP/1.1 client for services that the operator named, with verified TLS and kept connections. It follows no
// redirects and refuses no address, so never give it a URL from a caller or a page.
//
// Use only on the loop's thread. It must outlive its calls.
class HttpClient {
 public:
  explicit HttpClient(Loop& loop);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;

  // Any status is a response. Fails with:
  //   `invalid_argument`      the request could not be written safely.
  //   `unreachable`           with the reason `dns`, `connect`, `tls`, `broken` or `too_large`.
  //   `BROWSER_UNAVAILABLE`   after Stop().
  //   the call's own failure  which also closes the connection.
  Task<HttpResponse> Send(const Call& call, HttpRequest request);

  // Fails the calls that are under way and all later ones, and closes every connection.
  void Stop();

  // For other kinds of connection to the same services.
  const std::shared_ptr<ServiceDialer>& dialer() const { return dialer_; }

 private:
  struct Kept {
    std::string origin;
    Instant since;
    std::shared_ptr<ServiceStream> stream;
  };

  Task<HttpResponse> SendOn(const Call& call, std::shared_ptr<ServiceStream> stream,
                            std::shared_ptr<HttpExchange> exchange);
  std::shared_ptr<ServiceStream> TakeKept(const std::string& origin);

  Loop& loop_;
  Call running_;
  std::shared_ptr<ServiceDialer> dialer_;
  // Oldest first. Nothing waits on these, so they never keep the loop running.
  std::deque<Kept> kept_;
};

// Whether the server may have acted on the request that Send() failed with `failure`.
bool WasDelivered(const absl::Status& failure);

}  // namespace browserd
