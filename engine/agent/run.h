#pragma once

#include "engine/agent/replays.h"
#include "engine/agent/step_loop.h"

namespace browserd {

// Told the id of the session that a run has entered.
using SessionListener = std::function<void(const std::string&)>;

// One Execute from start to end: opens or joins its session, puts it within bounds, takes the steps, and leaves the
// session as the ending calls for.
asio::awaitable<v1::ExecuteResponse> RunTask(Call call, const RunSpec& spec, Dispatcher& dispatcher, Replays& replays,
                                             StepLoop::StepListener on_step, SessionListener on_session);

}  // namespace browserd
