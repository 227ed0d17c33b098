#pragma once

#include "engine/net/http_message.h"
#include "engine/net/service_dialer.h"

namespace browserd {

// One request and its response, on whichever connection it is given.
struct HttpExchange {
  // Fails with `invalid_argument` for what could not be written as one well-formed request.
  static absl::StatusOr<HttpExchange> Prepare(HttpRequest request);

  Task<HttpResponse> RunOn(ServiceStream& stream);

  Url url;
  HttpRequest request;
  // Whether the server may have received the whole request.
  bool delivered = false;
  // Whether the connection can take another.
  bool keep_alive = false;
};

}  // namespace browserd
