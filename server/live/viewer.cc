#include "server/live/viewer.h"

#include <boost/asio/experimental/awaitable_operators.hpp>

#include "engine/session/logins.h"
#include "engine/session/screencast.h"
#include "policy/redaction.h"
#include "policy/request_rules.h"
#include "policy/text.h"

namespace browserd::live {
namespace {

constexpr Duration kFrameInterval = 50ms;
constexpr int kMaxFramesUnseen = 2;
// Titles, addresses and holds change without a signal, so the title's job wakes the others this often.
constexpr Duration kLookInterval = 500ms;
constexpr Duration kAnswerLimit = 5min;
constexpr size_t kMaxNews = 500;
constexpr size_t kMaxAnswers = 16;
constexpr int kMaxTabs = 50;
// Default gRPC clients take 4 MiB.
constexpr size_t kMaxEventBytes = 4'000'000;

std::string Shown(Session& session, const std::string& text) {
  const std::string masked = session.logins().password_masks().Redact(session.secrets().Redact(Shorten(text, 4000)));
  return Shorten(RedactText(masked), 500);
}

}  // namespace

Viewer::Viewer(Call call, Caller caller, RpcStream& stream, Dispatcher& dispatcher,
               const std::shared_ptr<Session>& session, bool paced)
    : call_(std::move(call)),
      caller_(std::move(caller)),
      stream_(stream),
      dispatcher_(dispatcher),
      session_(session),
      paced_(paced) {
  Workspace& workspace = session->workspace();
  ++workspace.attendance.viewers;
  // A run's last step can be followed at once by the session's end.
  subscriptions_ = {session->life().OnCancel([this] { GatherNews(); }), call_.CancelWith(session->life()),
                    workspace.attendance.changed().Subscribe([this] { Wake(); }),
                    workspace.tabs.changed().Subscribe([this] { Wake(); }),
                    Subscription(this, [weak = session_](void*) {
                      if (const auto still = weak.lock()) --still->workspace().attendance.viewers;
                    })};
}

Task<> Viewer::Run() {
  using asio::experimental::awaitable_operators::operator&&;
  co_await (EndWith(SendNews()) && EndWith(SendFrames()) && EndWith(FollowTitle()) && EndWith(ReadRequests()) &&
            EndWith(AnswerHolds()));
  co_return call_.Check();
}

Job Viewer::EndWith(Task<> work) {
  const absl::Status outcome = co_await Guard(std::move(work));
  if (!outcome.ok()) call_.Cancel(outcome);
}

Task<> Viewer::ReadRequests() {
  absl::StatusOr<bool> more;
  for (v1::WatchRequest request; (more = co_await stream_.Read(request)).value_or(false);) {
    Report(co_await Handle(request));
  }
  take_over_.reset();
  co_return more.status();
}

Task<> Viewer::Handle(const v1::WatchRequest& request) {
  const std::shared_ptr<Session> session = session_.lock();
  CO_RETURN_IF_ERROR(call_.Check());
  CO_RETURN_IF_ERROR(CheckFields(request));
  if (request.has_frame_seen()) {
    frames_unseen_ = std::max(frames_unseen_ - 1, 0);
    changed_.Emit();
  } else if (request.has_start() || request.request_case() == v1::WatchRequest::REQUEST_NOT_SET) {
    co_return Invalid("the request is empty, or a second start");
  } else if (!caller_.may_approve) {
    co_return Error(code::kForbidden, "this link is for watching only", "watch_only");
  } else if (request.has_take_over()) {
    if (take_over_) co_return absl::OkStatus();
    CO_ASSIGN_OR_RETURN(take_over_, TakeOver::Begin(session));
  } else if (request.has_hand_back()) {
    take_over_.reset();
  } else if (request.has_input()) {
    if (!take_over_) co_return Error(code::kInvalid, "take the session over first", "not_taken_over");
    co_return co_await take_over_->Pass(call_, request.input());
  } else {
    if (session->workspace().attendance.taken_over()) {
      co_return Error(code::kInvalid, "the session has to be handed back first", kPersonInControl);
    }
    if (answers_.size() == kMaxAnswers) co_return Error(code::kRateLimited, "too many answers are waiting their turn");
    v1::CommandRequest& answer = answers_.emplace_back();
    answer.set_user(session->spec().owner.user);
    answer.set_session_key(session->spec().key);
    answer.set_browser(session->profile().settings.name());
    request.has_approve() ? answer.mutable_confirm()->set_id(request.approve())
                          : answer.mutable_deny()->set_id(request.deny());
    changed_.Emit();
  }
  co_return absl::OkStatus();
}

Task<> Viewer::AnswerHolds() {
  for (;; answers_.pop_front()) {
    CO_RETURN_IF_ERROR(co_await call_.Until(changed_, [this] { return !answers_.empty(); }));
    const std::shared_ptr<Session> session = session_.lock();
    const std::shared_ptr<Lane> lane = session->workspace().attendance.lane.lock();
    if (!lane) co_return Error(code::kSessionLost, "the session was closed", "closed");
    // What has been approved is carried out even if the viewer leaves.
    Lane::Turn turn(lane, session->life().Within(kAnswerLimit), this);
    absl::Status outcome = co_await turn.Await();
    if (outcome.ok()) {
      v1::CommandResponse reply = co_await dispatcher_.Run(turn, caller_, answers_.front());
      if (reply.has_code()) outcome = Error({reply.code(), absl::StatusCode::kUnknown}, reply.error(), reply.reason());
      // The file is the caller's, whose next `download` gets it.
      if (reply.confirm().result().has_download()) {
        session->workspace().downloads.PutBack(
            std::move(*reply.mutable_confirm()->mutable_result()->mutable_download()));
      }
    }
    Report(outcome);
    Wake();
  }
}

Task<> Viewer::SendFrames() {
  // Whoever has control could have a variable shown in some other way.
  auto screencast =
      std::make_unique<Screencast>(session_.lock(), caller_.may_approve ? Screencast::Hiding::kPasswords
                                                                        : Screencast::Hiding::kPasswordsAndVariables);
  while (true) {
    CO_RETURN_IF_ERROR(co_await call_.Until(changed_, [this] { return frames_unseen_ < kMaxFramesUnseen; }));
    CO_ASSIGN_OR_RETURN(ScreencastFrame frame, co_await screencast->Next(call_));
    if (frame.withheld)
      Report(Error(code::kForbidden, "the picture is paused while the page shows a secret", "secret_shown"));
    if (frame.withheld || frame.image.size() > kMaxEventBytes) continue;
    v1::WatchEvent event;
    event.mutable_frame()->set_image(std::move(frame.image));
    event.mutable_frame()->set_width(frame.width);
    event.mutable_frame()->set_height(frame.height);
    if (paced_) ++frames_unseen_;
    {
      // A write can outlast the call, and capturing must not.
      const Subscription to_end = call_.OnCancel([&screencast] { screencast.reset(); });
      CO_RETURN_IF_ERROR(co_await stream_.Write(event));
    }
    CO_RETURN_IF_ERROR(co_await call_.Sleep(kFrameInterval));
  }
}

Task<> Viewer::SendNews() {
  for (absl::Status open;;) {
    woken_ = false;
    if (open.ok()) GatherNews();
    for (const v1::WatchEvent& event : std::exchange(news_, {})) CO_RETURN_IF_ERROR(co_await stream_.Write(event));
    // The last rows say why the session ended.
    CO_RETURN_IF_ERROR(open);
    open = co_await call_.Until(changed_, [this] { return woken_; });
  }
}

void Viewer::GatherNews() {
  const std::shared_ptr<Session> session = session_.lock();
  if (!session) return;
  const Attendance& attendance = session->workspace().attendance;
  const size_t unsent = std::min(attendance.steps_taken() - steps_sent_, attendance.steps().size());
  for (const auto& step : attendance.steps() | std::views::drop(attendance.steps().size() - unsent)) {
    *news_.emplace_back().mutable_step() = *step;
  }
  steps_sent_ = attendance.steps_taken();
  v1::LiveState state = StateOf(*session);
  if (std::string bytes = state.SerializeAsString(); bytes != state_sent_) {
    state_sent_ = std::move(bytes);
    *news_.emplace_front().mutable_state() = std::move(state);
  }
}

v1::LiveState Viewer::StateOf(Session& session) const {
  const Workspace& workspace = session.workspace();
  const Attendance& attendance = workspace.attendance;
  v1::LiveState state;
  state.set_session(session.id());
  state.set_may_control(caller_.may_approve);
  state.set_control(attendance.taken_over() ? v1::CONTROL_OTHER_VIEWER : v1::CONTROL_AGENT);
  if (take_over_) state.set_control(attendance.acting() ? v1::CONTROL_REQUESTED : v1::CONTROL_YOU);
  state.set_title(title_);
  for (const auto& tab : workspace.tabs.all()) {
    const bool active = tab == workspace.tabs.active();
    if (!active && state.tabs().size() >= kMaxTabs) continue;
    v1::LiveState::Tab& listed = *state.add_tabs();
    listed.set_id(tab->id());
    listed.set_url(Shown(session, tab->page->navigation().url()));
    listed.set_active(active);
  }
  state.set_running(attendance.running());
  state.set_question(Shorten(attendance.question(), 2000));
  state.set_cost_usd(attendance.cost_usd());
  for (const Hold& hold : session.holds().all()) {
    if (state.ByteSizeLong() + hold.shown.ByteSizeLong() < kMaxEventBytes) *state.add_held() = hold.shown;
  }
  return state;
}

Task<> Viewer::FollowTitle() {
  while (true) {
    CO_RETURN_IF_ERROR(call_.Check());
    std::optional<cdp::Reply> reply;
    if (const auto& tab = session_.lock()->workspace().tabs.active()) {
      reply = tab->window->context().browser().Start("Target.getTargetInfo", {{"targetId", tab->page->id()}});
    }
    const Json info = reply ? (co_await reply->Get(call_.Within(kLookInterval))).value_or(Json()) : Json();
    CO_RETURN_IF_ERROR(call_.Check());
    if (!info.is_null()) title_ = Shown(*session_.lock(), StringAt(info, "targetInfo", "title"));
    Wake();
    CO_RETURN_IF_ERROR(co_await call_.Sleep(kLookInterval));
  }
}

void Viewer::AddRow(v1::LogRow row) {
  v1::WatchEvent event;
  *event.mutable_row() = std::move(row);
  Queue(std::move(event));
}

void Viewer::AddEarlierRows(std::vector<v1::LogRow> rows) {
  for (v1::LogRow& row : std::views::reverse(rows)) {
    if (news_.empty() || row.time() < news_.front().row().time()) *news_.emplace_front().mutable_row() = std::move(row);
  }
}

void Viewer::Report(const absl::Status& failure) {
  if (failure.ok()) return;
  v1::WatchEvent event;
  event.mutable_failure()->set_code(CodeOf(failure));
  event.mutable_failure()->set_error(failure.message());
  event.mutable_failure()->set_reason(ReasonOf(failure));
  Queue(std::move(event));
}

void Viewer::Queue(v1::WatchEvent event) {
  if (news_.size() >= kMaxNews) news_.pop_front();
  news_.push_back(std::move(event));
  Wake();
}

void Viewer::Wake() {
  woken_ = true;
  changed_.Emit();
}

}  // namespace browserd::live
