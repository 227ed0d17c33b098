#include "engine/agent/executor.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include "engine/agent/hosted_run.h"
#include "engine/agent/run_result.h"

namespace browserd {
namespace {

constexpr int kMaxRunsAtOnce = 3;

absl::Status TooManyRuns() {
  return RetryAfter(Error(code::kTooManyRuns,
                          absl::StrCat("this user already has ", kMaxRunsAtOnce, " runs going; wait for one to end")),
                    5s);
}

}  // namespace

Task<v1::ExecuteResponse> Executor::Execute(Call call, Caller caller, v1::ExecuteRequest request, StepSink send_step,
                                            PlaceSink send_place) {
  const absl::Status known = co_await dispatcher_.Refresh(call, caller, request.browser());
  const absl::StatusOr<std::shared_ptr<Started>> joined = known.ok() ? StartOrJoin(caller, request) : known;
  if (!joined.ok()) co_return co_await Refuse(caller, request, joined.status());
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
  const Key key = {{caller.agent, request.user()}, request.request_id()};
  std::string fingerprint = FingerprintOf(request);
  if (const auto known = by_request_id_.find(key); known != by_request_id_.end()) {
    if (known->second->fingerprint == fingerprint) return known->second;
    return RequestIdReused();
  }
  std::optional<SessionSpec> hosted;
  if (auto place = dispatcher_.Resolve(caller, request.user(), request.browser());
      place.ok() && place->profile->settings.engine() == v1::BrowserSettings::SOURCE_BROWSER_USE) {
    hosted = *std::move(place);
  }
  ASSIGN_OR_RETURN(RunSpec spec, RunSpec::From(std::move(caller), std::move(request), hosted ? nullptr : &models_));
  auto started = std::make_shared<Started>(life_.Branch(), std::move(fingerprint));
  if (!key.second.empty()) by_request_id_[key] = started;
  life_.loop().Spawn(Drive(started, std::move(spec), std::move(hosted)));
  return started;
}

asio::awaitable<v1::ExecuteResponse> Executor::Refuse(const Caller& caller, const v1::ExecuteRequest& request,
                                                      absl::Status why) {
  v1::ExecuteResponse response = RefusedRun(why);
  if (const auto place = dispatcher_.Resolve(caller, request.user(), request.browser()); place.ok())
    co_await dispatcher_.recorder().Record(*place, nullptr, EntryFor(life_.now(), response));
  co_return response;
}

Job Executor::Drive(std::shared_ptr<Started> started, RunSpec spec, std::optional<SessionSpec> hosted) {
  absl::StatusOr<v1::ExecuteResponse> result = co_await Guard(RunOnce(*started, spec, hosted));
  if (!result.ok()) result = co_await Refuse(spec.caller, spec.request, result.status());
  started->result = *std::move(result);
  by_request_id_.erase({{spec.caller.agent, spec.request.user()}, spec.request.request_id()});
  started->changed.Emit();
}

Task<v1::ExecuteResponse> Executor::RunOnce(Started& started, const RunSpec& spec,
                                            const std::optional<SessionSpec>& hosted) {
  RequestRecord record(vault_, leases_, spec);
  CO_ASSIGN_OR_RETURN(std::optional<v1::ExecuteResponse> earlier, co_await record.Earlier(started.call));
  if (earlier) {
    started.steps.assign(earlier->history().begin(), earlier->history().end());
    co_return *std::move(earlier);
  }

  const Owner owner{spec.caller.agent, spec.request.user()};
  if (running_[owner] == kMaxRunsAtOnce) co_return TooManyRuns();
  ++running_[owner];
  const absl::Cleanup uncount = [&] {
    if (--running_[owner] == 0) running_.erase(owner);
  };
  // While the store is down the count above stands alone, so that sessions in hand can still take runs.
  const absl::StatusOr<Leases::Ticket> place =
      co_await leases_.TakeOneOf(started.call, TableName("runs", owner), kMaxRunsAtOnce);
  if (place.ok() && !*place) co_return TooManyRuns();

  const auto on_step = [&](const v1::Step& step) {
    started.steps.push_back(step);
    started.changed.Emit();
  };
  const auto on_place = [&](const std::string& where) {
    started.place = hosted ? RunPlace{.hosted_url = where} : RunPlace{.session_id = where};
    started.changed.Emit();
  };
  CO_RETURN_IF_ERROR(started.call.Check());
  CO_RETURN_IF_ERROR(co_await record.Begin(life_.loop()));
  auto run = hosted ? RunHosted(started.call, spec, *hosted, dispatcher_, models_, on_place)
                    : RunTask(started.call, spec, dispatcher_, replays_, on_step, on_place);
  v1::ExecuteResponse result = co_await std::move(run);
  co_await record.End(life_.loop(), result);
  co_return result;
}

}  // namespace browserd
