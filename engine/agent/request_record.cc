#include "engine/agent/request_record.h"

#include "engine/base/log.h"

namespace browserd {
namespace {

constexpr auto kAskEvery = 200ms;
constexpr auto kWriteLimit = 10s;

absl::Status ResultLost() {
  return Error(
      code::kSessionLost,
      "the run with this requestId began, but its server or the store failed before its result was kept; check "
      "what it did, and use a new requestId to run it again");
}

}  // namespace

std::string FingerprintOf(const v1::ExecuteRequest& request) {
  return DumpJson({request.task(), request.start_url(), request.session_key(), request.browser()});
}

absl::Status RequestIdReused() {
  return Invalid("this requestId was used for another task, start page, session or browser");
}

RequestRecord::RequestRecord(Vault& vault, Leases& leases, const RunSpec& spec)
    : vault_(vault), leases_(leases), owner_{spec.caller.agent, spec.request.user()} {
  if (spec.request.request_id().empty()) return;
  name_ = vault.sealer().Digest(TableName(spec.request.request_id(), owner_));
  fingerprint_ = vault.sealer().Digest(FingerprintOf(spec.request));
}

// A record is the fingerprint, and after it the result once there is one.
Task<std::optional<v1::ExecuteResponse>> RequestRecord::Earlier(Call call) {
  if (name_.empty()) co_return std::nullopt;
  while (!running_) {
    // In this order, because a run keeps its result before it lets go.
    CO_ASSIGN_OR_RETURN(const Leases::Claim claim, co_await leases_.Own(call, "request-id", name_));
    CO_ASSIGN_OR_RETURN(const auto record, co_await vault_.Get(call, Drawer::kResults, owner_, name_));
    if (record && !record->starts_with(fingerprint_)) co_return RequestIdReused();
    if (v1::ExecuteResponse result;
        record && record != fingerprint_ && result.ParseFromString(record->substr(fingerprint_.size()))) {
      co_return result;
    }
    if (record && claim.ticket) co_return ResultLost();
    running_ = claim.ticket;
    if (!running_) CO_RETURN_IF_ERROR(co_await call.Sleep(kAskEvery));
  }
  co_return std::nullopt;
}

Task<> RequestRecord::Begin(Loop& loop) {
  if (name_.empty()) co_return absl::OkStatus();
  const auto first = [this](const std::optional<std::string>& present) -> absl::StatusOr<std::string> {
    if (present) return ResultLost();
    return fingerprint_;
  };
  co_return co_await vault_.Update(Call(loop, kWriteLimit), Drawer::kResults, owner_, name_, first);
}

Job RequestRecord::End(Loop& loop, const v1::ExecuteResponse& result) {
  if (name_.empty()) co_return;
  const Call call(loop, kWriteLimit);
  const auto complete = [&](const std::optional<std::string>& present) -> absl::StatusOr<std::string> {
    if (!present) return Error(code::kNoSuchThing, "the user's data was erased during the run");
    return fingerprint_ + result.SerializeAsString();
  };
  absl::Status kept;
  if (result.engine() == v1::ENGINE_NONE) {
    // Nothing was done, so trying again is safe.
    kept = (co_await vault_.Delete(call, Drawer::kResults, owner_, name_)).status();
  } else {
    kept = co_await vault_.Update(call, Drawer::kResults, owner_, name_, complete);
  }
  if (!kept.ok()) Log(spdlog::level::warn, "result.not_kept", {{"agent", owner_.agent}, {"error", kept.message()}});
}

}  // namespace browserd
