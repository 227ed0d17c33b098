#pragma once

#include <optional>

#include "engine/base/loop.h"
#include "engine/net/http_message.h"

// When a service is asked again. The rules are those of the model vendors' own SDKs.
namespace browserd {

inline constexpr int kMaxModelRetries = 2;

bool IsWorthRetrying(const HttpResponse& response);

// The wait that the server asked for, if any.
std::optional<Duration> RequestedWait(const HttpResponse& response);

// Half a second, doubling with each retry made so far, less up to a quarter at random.
Duration Backoff(int retries);

}  // namespace browserd
