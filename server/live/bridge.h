#pragma once

#include <memory>

#include "engine/net/web_socket.h"
#include "server/rpc/client.h"

namespace browserd::live {

// Carries one of the live view's RPCs over a WebSocket, as JSON. The page sends {"method", "key"} and then the
// requests. It gets {"reply"} for each reply, with a frame's image as a binary message after it, and at last {} or
// {"failure"}.
Job Bridge(Call call, WebSocket& socket, std::shared_ptr<grpc::Channel> channel, bool may_use_keys);

}  // namespace browserd::live
