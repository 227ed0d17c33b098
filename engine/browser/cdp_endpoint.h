#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/cdp/transport.h"
#include "engine/net/http_client.h"

namespace browserd {

// A browser's address, as the operator or a hosted service gave it. Either part may hold a key.
struct CdpEndpoint {
  // ws or wss for the browser's own socket; http or https for a server whose /json/version names that socket.
  std::string url;
  std::vector<std::pair<std::string, std::string>> headers;
};

// Fails with `unreachable`, and quotes neither the URL's path nor a header.
Task<std::shared_ptr<cdp::Transport>> ConnectCdp(const Call& call, HttpClient& http, CdpEndpoint endpoint);

}  // namespace browserd
