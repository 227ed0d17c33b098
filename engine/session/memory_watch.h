#pragma once

#include <functional>

#include "engine/browser/lease.h"

namespace browserd {

// Calls `on_excess` if a window takes too much in ways that no single process shows: in the many processes of its
// frames and tabs, or by streaming responses into the browser process. Drop the result before the window, which must be
// in a Chromium of ours.
[[nodiscard]] Subscription WatchMemory(Loop& loop, const Lease& window, std::function<void()> on_excess);

}  // namespace browserd
