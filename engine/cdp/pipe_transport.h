#pragma once

#include <memory>

#include "engine/base/loop.h"
#include "engine/cdp/transport.h"

namespace browserd::cdp {

// Chromium's debugging pipe, on which each message ends with a NUL. Takes over `descriptor`, a stream socket.
std::shared_ptr<Transport> MakePipeTransport(Loop& loop, int descriptor);

}  // namespace browserd::cdp
