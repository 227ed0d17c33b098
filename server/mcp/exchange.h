#pragma once

#include "server/mcp/protocol.h"
#include "server/mcp/tools.h"

namespace browserd::mcp {

// The result of `tools/call`. Meanwhile the client is told of progress, and its user is asked about a held action.
asio::awaitable<Json> CallTool(Call call, Connection& connection, Peer& peer, const Json& request, const Tool& tool);

}  // namespace browserd::mcp
