#include "engine/session/lane.h"

#include <re2/re2.h>

#include "engine/base/random.h"

namespace browserd {

std::string MakeUpSessionKey() { return "s_" + RandomToken(16); }

bool IsMadeUpKey(std::string_view key) {
  static const RE2 kShape("s_[0-9a-f]{32}");
  return RE2::FullMatch(key, kShape);
}

Lane::Turn::Turn(std::shared_ptr<Lane> lane, const Call& call, const void* source)
    : lane_(std::move(lane)),
      call_(call.Branch()),
      source_(source),
      place_(lane_->turns_.insert(lane_->turns_.end(), this)) {}

Lane::Turn::~Turn() { Leave(); }

void Lane::Turn::Leave() {
  if (place_ == lane_->turns_.end()) return;
  lane_->turns_.erase(std::exchange(place_, lane_->turns_.end()));
  if (!lane_->turns_.empty()) lane_->turns_.front()->reached_.Emit();
}

Task<> Lane::Turn::Await() {
  co_return co_await call_.Until(reached_, [this] { return lane_->turns_.front() == this; });
}

Task<> Lane::Turn::AwaitOrCutIn(Duration patience, absl::FunctionRef<bool()> is_patient, const absl::Status& why) {
  const auto& turns = lane_->turns_;
  const auto ahead = [&] { return std::ranges::subrange(lane_->turns_.begin(), place_); };
  bool progressing = std::ranges::all_of(ahead(), [this](const Turn* turn) { return turn->source_ == source_; });
  while (progressing && turns.front() != this) {
    const auto count = std::ranges::distance(ahead());
    CO_RETURN_IF_ERROR(co_await call_.UntilOr(call_.now() + patience, reached_, [&] { return turns.front() == this; }));
    progressing = std::ranges::distance(ahead()) < count || is_patient();
  }
  // Cancelling a turn can make it leave the line.
  for (const Call& call : std::vector<Call>(std::from_range, ahead() | std::views::transform(&Turn::call_)))
    call.Cancel(why);
  co_return co_await Await();
}

void Lane::Lose(absl::Status why, Instant now, Subscription claim) {
  lost_ = std::move(why);
  loss_reported_ = false;
  lost_at_ = now;
  claim_ = std::move(claim);
}

bool Lane::Vacate() {
  if (session_ || busy() || (!lost_.ok() && !loss_reported_)) return false;
  lost_ = absl::OkStatus();
  claim_ = nullptr;
  return true;
}

void Lane::Hold(std::shared_ptr<Session> session, Subscription claim) {
  claim_ = std::move(claim);
  session_ = std::move(session);
  session_->workspace().attendance.lane = weak_from_this();
  lost_ = absl::OkStatus();
  loss_reported_ = false;
  to_close_ = session_->life().OnCancel([this] {
    lost_ = session_->life().Check();
    lost_at_ = session_->life().now();
    session_ = nullptr;
  });
}

void Lane::Close(std::string_view cause) {
  if (const auto session = session_)
    session->Close(cause, Error(code::kSessionLost, "the session was closed", "closed"));
  lost_ = absl::OkStatus();
  claim_ = nullptr;
}

}  // namespace browserd
