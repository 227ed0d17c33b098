#pragma once

#include "engine/session/session.h"

namespace browserd {

// Holds the WebSockets of a session on a remote browser to its domain lists, which interception cannot do: the browser
// is told that every other host is offline for them. Call it whenever the lists or the network conditions have changed.
// It does nothing on a browser that is too old for it.
Task<> FenceSockets(const Call& call, Session& session);

}  // namespace browserd
