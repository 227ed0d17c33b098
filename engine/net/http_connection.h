#pragma once

#include <memory>

#include "engine/net/http_server.h"
#include "engine/net/service_dialer.h"

namespace browserd {

// What an HttpServer's connections share with it.
struct HttpService {
  // Cancelled when the server stops.
  Call running;
  HttpServer::Handler handler;
  std::shared_ptr<asio::ssl::context> tls;
  size_t connections = 0;
  // Of all the requests' bodies that are in memory.
  size_t body_bytes = 0;
};

// Answers the requests on an accepted connection, one at a time, until it ends.
Job ServeHttpConnection(std::shared_ptr<HttpService> service, std::shared_ptr<ServiceStream> stream);

}  // namespace browserd
