#include "engine/agent/run.h"

#include "engine/agent/run_result.h"
#include "policy/text.h"

namespace browserd {
namespace {

using enum v1::StopReason;

// A result takes a screenshot and files up to this size, which leaves room for the rest under the 4 MiB that default
// gRPC clients take.
constexpr size_t kMaxResultBytes = 3'000'000;

class Run {
 public:
  Run(const Call& call, const RunSpec& spec, Dispatcher& dispatcher, Replays& replays, StepLoop::StepListener on_step,
      SessionListener on_session)
      : spec_(spec),
        dispatcher_(dispatcher),
        replays_(replays),
        on_step_(std::move(on_step)),
        on_session_(std::move(on_session)),
        key_(spec.request.session_key().empty() ? MakeUpSessionKey() : spec.request.session_key()),
        turn_(dispatcher.LaneFor(spec.caller, spec.request.user(), key_, call.now()), call, this),
        driver_(dispatcher, turn_, spec, key_) {}

  asio::awaitable<v1::ExecuteResponse> Go() {
    const Instant began = turn_.call().now();
    const absl::StatusOr<v1::StopReason> ending = co_await Guard(Work());
    v1::ExecuteResponse response;
    if (loop_) loop_->Report(response);
    Conclude(ending, response);
    if (response.stop_reason() == STOP_REASON_NEEDS_HUMAN) {
      absl::StatusOr<std::string> picture = co_await driver_.Screenshot();
      if (picture.ok() && response.ByteSizeLong() + picture->size() <= kMaxResultBytes)
        response.set_screenshot(*std::move(picture));
    }
    if (replayable() && response.stop_reason() == STOP_REASON_DONE)
      co_await replays_.Remember(spec_, loop_->TakeRecording());
    if (replayable() && response.status() == v1::RUN_STATUS_FAILED) co_await replays_.Forget(spec_);
    response.set_engine(session_ ? session_->spec().engine : v1::ENGINE_NONE);
    co_await Record(began, response);
    if (session_) co_await Leave(response);
    co_return response;
  }

 private:
  bool replayable() const {
    return loop_ && !loop_->was_helped() && !spec_.request.no_replay() && !spec_.request.start_url().empty();
  }

  Task<v1::StopReason> Work() {
    CO_RETURN_IF_ERROR(co_await turn_.Await());
    CO_RETURN_IF_ERROR(co_await Enter());
    CO_RETURN_IF_ERROR(co_await driver_.FindLogins());
    // The model's thinking must end with the session too.
    const Call call = turn_.call().Branch();
    const Subscription to_session = call.CancelWith(session_->life());
    loop_ = std::make_unique<StepLoop>(spec_, call, *session_, driver_, on_step_);
    if (!spec_.request.start_url().empty()) {
      // The caller named it, though it is opened like a URL of the model's. Over MCP a model did.
      if (const absl::StatusOr<Url> start = ParsePageUrl(spec_.request.start_url());
          start.ok() && spec_.caller.channel != "mcp")
        session_->workspace().interceptor.NameOrigin(start->Origin());
      v1::CommandRequest request;
      request.mutable_navigate()->set_url(spec_.request.start_url());
      CO_RETURN_IF_ERROR(co_await driver_.Send(std::move(request)));
    }
    if (replayable()) {
      if (const auto known = co_await replays_.Find(call, spec_)) CO_RETURN_IF_ERROR(co_await loop_->Replay(*known));
    }
    co_return co_await loop_->Run();
  }

  Task<> Enter() {
    Lane& lane = turn_.lane();
    if (!lane.session() && lane.ReportLoss()) co_return lane.lost();
    // To carry on from a blank page would be to do so without the earlier run's bounds.
    if (!lane.session() && spec_.request.start_url().empty() && IsMadeUpKey(spec_.request.session_key()))
      co_return Error(code::kSessionLost, "that session has ended; start the task again with a startUrl", "closed");
    if (const std::string& start = spec_.request.start_url(); !start.empty() && !lane.session()) {
      CO_RETURN_IF_ERROR(dispatcher_.CheckUrl(spec_.caller, spec_.request.user(), spec_.request.browser(),
                                              spec_.allowed_domains, start));
    }
    v1::CommandRequest request;
    request.mutable_session_open();
    CO_ASSIGN_OR_RETURN(const v1::CommandResponse opened, co_await driver_.Send(std::move(request)));
    session_ = lane.session();
    if (!session_) co_return lane.lost();
    use_ = session_->MarkInUse();
    if (opened.session_open().launched()) {
      session_->SetLimits(
          {session_->limits().idle, std::max<Duration>(session_->limits().length, spec_.timeout + 1min)});
    }
    session_->StopAwaitingPerson();
    session_->workspace().attendance.BeginRun();
    on_session_(session_->id());
    for (const auto& [name, value] : spec_.request.variables()) CO_RETURN_IF_ERROR(session_->AddVariable(name, value));
    Workspace& workspace = session_->workspace();
    RunMemory& memory = workspace.run_memory;
    const RunBounds bounds =
        spec_.BoundsFor(session_->profile(), memory.bounds, workspace.tabs.active()->page->navigation().url());
    // A run that stopped for a person is carried on; any other is over.
    if (!memory.interrupted || !spec_.request.start_url().empty()) memory = {};
    memory.bounds = bounds;
    co_return co_await session_->Confine(turn_.call(), bounds);
  }

  // A limit that has been reached wins over whatever failed because of it.
  void Conclude(const absl::StatusOr<v1::StopReason>& ending, v1::ExecuteResponse& response) const {
    const v1::StopReason reason = ending.value_or(STOP_REASON_UNSPECIFIED);
    const absl::Status& failure = ending.status();
    const absl::Status call = turn_.call().Check();
    if (reason == STOP_REASON_DONE) return SetEnding(response, reason);
    if (Is(call, code::kCallCancelled)) return SetEnding(response, STOP_REASON_CANCELLED, call);
    if (Is(call, code::kTimeout))
      return SetEnding(response, STOP_REASON_TIMEOUT, WithMessage(call, "the run's time ran out"));
    if (Is(failure, code::kConfirmationRequired)) {
      *response.mutable_pending_action() = driver_.pending_action();
      return SetEnding(response, STOP_REASON_CONFIRMATION_REQUIRED, failure);
    }
    if (Is(failure, code::kSpendCap)) return SetEnding(response, STOP_REASON_COST_CAP, failure);
    if (Is(failure, code::kCostCap) || (loop_ && loop_->out_of_money())) {
      return SetEnding(response, STOP_REASON_COST_CAP,
                       Error(code::kCostCap, "too little of maxCostUsd is left for another model call"));
    }
    if (loop_ && loop_->out_of_steps())
      return SetEnding(response, STOP_REASON_MAX_STEPS, Invalid("the run used up its steps"));
    if (reason == STOP_REASON_NEEDS_HUMAN) return SetEnding(response, reason);
    if (ending.ok() && loop_->on_wall())
      return SetEnding(response, STOP_REASON_BROWSER_ERROR, Error(code::kBotWall, response.error()));
    if (reason == STOP_REASON_SCHEMA_MISMATCH)
      return SetEnding(response, reason, Error(code::kSchemaMismatch, response.error()));
    if (ending.ok())
      return SetEnding(response, reason, Error({Spelling(reason), absl::StatusCode::kUnknown}, response.error()));
    if (Is(failure, code::kModelFailed)) return SetEnding(response, STOP_REASON_MODEL_FAILED, failure);
    const bool is_ours = Is(failure, code::kShuttingDown) || Is(failure, code::kInvalid) ||
                         Is(failure, code::kBrowserNotFound) || Is(failure, code::kBrowserDisabled) ||
                         Is(failure, code::kStoreUnavailable) || ReasonOf(failure) == "internal";
    SetEnding(response, is_ours ? STOP_REASON_ERROR : STOP_REASON_BROWSER_ERROR, failure);
  }

  Job Record(Instant began, const v1::ExecuteResponse& response) {
    const auto place =
        session_ ? session_->spec() : dispatcher_.Resolve(spec_.caller, spec_.request.user(), spec_.request.browser());
    if (!place.ok()) co_return;
    co_await dispatcher_.recorder().Record(*place, session_, EntryFor(began, response));
  }

  // Gives whether any had to be left in the session.
  bool HandOverFiles(v1::ExecuteResponse& response) {
    size_t bytes = response.ByteSizeLong();
    for (v1::DownloadResult& file : driver_.files()) {
      v1::RunFile& listed = *response.add_files();
      listed.set_name(file.name());
      listed.set_type(file.type());
      listed.set_size(file.size());
      bytes += file.data().size();
      if (bytes <= kMaxResultBytes) {
        listed.set_data(std::move(*file.mutable_data()));
      } else {
        session_->workspace().downloads.PutBack(std::move(file));
      }
    }
    return !driver_.files().empty() && bytes > kMaxResultBytes;
  }

  Job Leave(v1::ExecuteResponse& response) {
    Workspace& workspace = session_->workspace();
    if (workspace.tabs.active())
      response.set_final_url(Shorten(workspace.tabs.active()->page->navigation().url(), 8000));
    const bool files_wait = HandOverFiles(response);
    const bool person_due = response.stop_reason() == STOP_REASON_NEEDS_HUMAN || response.has_pending_action();
    session_->secrets().Redact(response);
    // A short secret could happen to be part of these.
    if (response.has_pending_action())
      response.mutable_pending_action()->set_confirmation_id(driver_.pending_action().confirmation_id());
    workspace.run_memory.interrupted = person_due;
    workspace.attendance.EndRun(response.stop_reason() == STOP_REASON_NEEDS_HUMAN ? response.error() : "");
    if (!person_due && !workspace.attendance.taken_over() && !files_wait && !spec_.request.keep_open() &&
        spec_.request.session_key().empty())
      turn_.lane().Close("run_ended");
    // What the run did stands, so its status does too.
    const absl::Status saved = co_await AwaitSaved(turn_.call(), session_);
    if (!saved.ok() && !response.has_error()) response.set_error(saved.message());
    co_await session_->LiftBounds();
    if (!session_->life().Check().ok()) co_return;
    if (person_due) session_->AwaitPerson();
    response.set_session_key(key_);
    response.set_expires_at(turn_.call().loop().Timestamp(session_->ends_at()));
  }

  const RunSpec& spec_;
  Dispatcher& dispatcher_;
  Replays& replays_;
  StepLoop::StepListener on_step_;
  SessionListener on_session_;
  std::string key_;
  Lane::Turn turn_;
  Driver driver_;
  std::shared_ptr<Session> session_;
  Session::Use use_;
  std::unique_ptr<StepLoop> loop_;
};

}  // namespace

asio::awaitable<v1::ExecuteResponse> RunTask(Call call, const RunSpec& spec, Dispatcher& dispatcher, Replays& replays,
                                             StepLoop::StepListener on_step, SessionListener on_session) {
  Run run(call.Within(spec.timeout), spec, dispatcher, replays, std::move(on_step), std::move(on_session));
  co_return co_await run.Go();
}

}  // namespace browserd
