#include "engine/agent/executor.h"

#include <absl/hash/hash.h>
#include <absl/strings/str_cat.h>

#include "engine/agent/hosted_run.h"

namespace browserd {
namespace {

constexpr int kMaxRunsAtOnce = 3;
constexpr Duration kResultLife = 60min;
constexpr size_t kMaxKeptBytes = size_t{64} << 20U;

}  // namespace

Task<v1::ExecuteResponse> Executor::Execute(Call call, Caller caller, v1::ExecuteRequest request, StepSink send_step,
                                            PlaceSink send_place) {
  if (const absl::Status known = co_await dispatcher_.Refresh(call, caller, request.browser()); !known.ok())
    co_return RefusedRun(known);
  const absl::StatusOr<std::shared_ptr<Started>> joined = StartOrJoin(std::move(caller), std::move(request));
  if (!joined.ok()) co_return RefusedRun(joined.status());
  Started& run = **joined;
  ++run.waiting;
  absl::Status waited = co_await call.Until(run.changed, [&] { return run.place || run.result || !run.steps.empty(); });
  if (waited.ok() && run.place && send_place) waited = co_await send_place(*run.place);
  for (size_t sent = 0; waited.ok() && (!run.result || sent < run.steps.size());) {
    if (sent == run.steps.size()) {
      waited = co_await call.Until(run.changed, [&] { return run.result || sent < run.steps.size(); });
    } else if (const v1::Step step = run.steps[sent++]; send_step) {
      waited = co_await send_step(step);
    }
  }
  if (--run.waiting == 0 && !run.result) {
    run.call.Cancel(waited);
    std::ignore = co_await Call(call.loop()).Until(run.changed, [&] { return run.result.has_value(); });
  }
  co_return run.result.value_or(RefusedRun(waited));
}

absl::StatusOr<std::shared_ptr<Executor::Started>> Executor::StartOrJoin(Caller caller, v1::ExecuteRequest request) {
  ForgetOldResults();
  const Key key = {{caller.agent, request.user()}, request.request_id()};
  std::string fingerprint =
      absl::StrCat(absl::HashOf(request.task(), request.start_url(), request.session_key(), request.browser()));
  if (const auto known = by_request_id_.find(key); known != by_request_id_.end()) {
    if (known->second->fingerprint == fingerprint) return known->second;
    return Invalid("this requestId was used for another task, start page, session or browser");
  }
  std::optional<SessionSpec> hosted;
  if (auto place = dispatcher_.Resolve(caller, request.user(), request.browser());
      place.ok() && place->profile->settings.engine() == v1::BrowserSettings::SOURCE_BROWSER_USE) {
    hosted = *std::move(place);
  }
  ASSIGN_OR_RETURN(RunSpec spec, RunSpec::From(std::move(caller), std::move(request), hosted ? nullptr : &models_));
  if (running_[key.first] == kMaxRunsAtOnce) {
    return Error(code::kTooManyRuns,
                 absl::StrCat("this user already has ", kMaxRunsAtOnce, " runs going; wait for one to end"));
  }
  ++running_[key.first];
  auto started = std::make_shared<Started>(life_.Branch(), std::move(fingerprint));
  if (!key.second.empty()) by_request_id_[key] = started;
  life_.loop().Spawn(Drive(started, std::move(spec), std::move(hosted)));
  return started;
}

Job Executor::Drive(std::shared_ptr<Started> started, RunSpec spec, std::optional<SessionSpec> hosted) {
  const auto on_step = [&](const v1::Step& step) {
    started->steps.push_back(step);
    started->changed.Emit();
  };
  const auto on_place = [&](const std::string& where) {
    started->place = hosted ? RunPlace{.hosted_url = where} : RunPlace{.session_id = where};
    started->changed.Emit();
  };
  auto run = hosted ? RunHosted(started->call, spec, *hosted, dispatcher_.sources().hosted(), on_place)
                    : RunTask(started->call, spec, dispatcher_, replays_, on_step, on_place);
  const v1::ExecuteResponse& result = started->result.emplace(co_await std::move(run));
  const Key key = {{spec.caller.agent, spec.request.user()}, spec.request.request_id()};
  if (--running_[key.first] == 0) running_.erase(key.first);
  if (result.engine() == v1::ENGINE_NONE) {
    // Nothing was done, so trying again is safe.
    by_request_id_.erase(key);
  } else if (!key.second.empty()) {
    kept_bytes_ += kept_.emplace_back(key, life_.now() + kResultLife, 2 * result.ByteSizeLong() + 1000).bytes;
  }
  started->changed.Emit();
}

void Executor::ForgetOldResults() {
  for (; !kept_.empty() && (kept_.front().until <= life_.now() || kept_bytes_ > kMaxKeptBytes); kept_.pop_front()) {
    by_request_id_.erase(kept_.front().key);
    kept_bytes_ -= kept_.front().bytes;
  }
}

}  // namespace browserd
