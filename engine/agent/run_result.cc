#include "engine/agent/run_result.h"

#include <cmath>

#include "policy/proto_json.h"

namespace browserd {

void SetEnding(v1::ExecuteResponse& response, v1::StopReason reason, const absl::Status& failure) {
  const bool stopped = std::ranges::contains(
      std::array{v1::STOP_REASON_MAX_STEPS, v1::STOP_REASON_COST_CAP, v1::STOP_REASON_TIMEOUT,
                 v1::STOP_REASON_CANCELLED, v1::STOP_REASON_CONFIRMATION_REQUIRED, v1::STOP_REASON_NEEDS_HUMAN},
      reason);
  response.set_stop_reason(reason);
  response.set_status(reason == v1::STOP_REASON_DONE ? v1::RUN_STATUS_COMPLETED
                      : stopped                      ? v1::RUN_STATUS_STOPPED
                                                     : v1::RUN_STATUS_FAILED);
  if (!response.has_output()) response.mutable_output()->set_null_value({});
  if (failure.ok()) return;
  response.set_error(failure.message());
  if (const auto delay = RetryAfterMsOf(failure)) response.set_retry_after_ms(*delay);
  if (!stopped || reason == v1::STOP_REASON_CONFIRMATION_REQUIRED || response.has_retry_after_ms())
    response.set_code(CodeOf(failure));
}

Recorder::Entry EntryFor(Instant began, const v1::ExecuteResponse& response) {
  return {.command = "execute",
          .began = began,
          .outcome = response.has_code() ? Error({response.code(), absl::StatusCode::kUnknown}, "") : absl::OkStatus(),
          .fields = {{"engine", Spelling(response.engine())},
                     {"stopReason", Spelling(response.stop_reason())},
                     {"steps", response.steps()},
                     {"costUsd", std::round(response.cost_usd() * 1e6) / 1e6}}};
}

v1::ExecuteResponse RefusedRun(const absl::Status& why) {
  v1::ExecuteResponse response;
  response.set_engine(v1::ENGINE_NONE);
  SetEnding(response,
            Is(why, code::kCallCancelled) ? v1::STOP_REASON_CANCELLED
            : Is(why, code::kTimeout)     ? v1::STOP_REASON_TIMEOUT
                                          : v1::STOP_REASON_ERROR,
            why);
  return response;
}

}  // namespace browserd
