#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/net/http_server.h"
#include "server/mcp/protocol.h"

namespace browserd::mcp {

// MCP's streamable HTTP. What lasts between requests is in the browser session, so any replica can answer any of them.
class HttpEndpoint {
 public:
  explicit HttpEndpoint(std::shared_ptr<grpc::Channel> channel) : channel_(std::move(channel)) {}

  // The caller has checked Host and Origin.
  Task<> Serve(HttpCall& http);

 private:
  Task<> Post(HttpCall& http, const Metadata& metadata, Options options);

  std::shared_ptr<grpc::Channel> channel_;
  // The calls that `notifications/cancelled` can end, by key, MCP session and request id.
  std::multimap<Json, Call> calls_;
};

}  // namespace browserd::mcp
