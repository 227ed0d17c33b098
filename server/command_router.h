#pragma once

#include "server/methods.h"

namespace browserd {

// Serves a Command stream: each request goes to the replica that holds its session, and the replies come back as one
// stream.
Task<> RouteCommands(Rpc& rpc);

}  // namespace browserd
