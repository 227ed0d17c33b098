#pragma once

#include "browserd/v1/execute.pb.h"
#include "engine/commands/recorder.h"

// What a run reports, whether it was done here or by a hosted service.
namespace browserd {

// Fills in how a run ended, and a null output if it has none.
void SetEnding(v1::ExecuteResponse& response, v1::StopReason reason, const absl::Status& failure = absl::OkStatus());

// The result of a run that did not get to start.
v1::ExecuteResponse RefusedRun(const absl::Status& why);

// A run's `command` row.
Recorder::Entry EntryFor(Instant began, const v1::ExecuteResponse& response);

}  // namespace browserd
