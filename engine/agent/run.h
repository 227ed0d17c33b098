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

// Fills in how a run ended, and a null output if it has none.
void SetEnding(v1::ExecuteResponse& response, v1::StopReason reason, const absl::Status& failure = absl::OkStatus());

// The result of a run that did not get to start.
v1::ExecuteResponse RefusedRun(const absl::Status& why);

// A run's `command` row.
Recorder::Entry EntryFor(Instant began, const v1::ExecuteResponse& response);

}  // namespace browserd
