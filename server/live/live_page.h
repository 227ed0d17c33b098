#pragma once

#include <memory>

#include "engine/net/http_server.h"
#include "server/rpc/client.h"

namespace browserd::live {

// Serves /live and what is below it, once Host and Origin have been checked. The page's RPCs go to `channel` with the
// visitor's own key or link; without `may_use_keys`, only with a link.
Task<> ServeHttp(HttpCall& http, std::shared_ptr<grpc::Channel> channel, bool may_use_keys);

}  // namespace browserd::live
