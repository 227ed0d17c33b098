#include "engine/base/call.h"

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace browserd {

Call::Call(Loop& loop, Duration budget)
    : loop_(&loop), deadline_(loop.Now() + budget), cancellation_(std::make_shared<Cancellation>()) {}

Call Call::Before(Instant deadline) const {
  Call sooner = *this;
  sooner.deadline_ = std::min(deadline_, deadline);
  return sooner;
}

Call Call::Branch() const {
  Call branch = *this;
  branch.cancellation_ = std::make_shared<Cancellation>();
  branch.cancellation_->parent = cancellation_;
  branch.cancellation_->to_parent = branch.CancelWith(*this);
  return branch;
}

void Call::Cancel(absl::Status why) const {
  if (!cancellation_->why.ok()) return;
  cancellation_->why = std::move(why);
  cancellation_->happened.Emit();
}

Subscription Call::CancelWith(const Call& other) const {
  return other.OnCancel([weak = std::weak_ptr(cancellation_), source = other.cancellation_.get()] {
    if (const auto target = weak.lock(); target && target->why.ok()) {
      target->why = source->why;
      target->happened.Emit();
    }
  });
}

Subscription Call::OnCancel(std::function<void()> listener) const {
  if (cancellation_->why.ok()) return cancellation_->happened.Subscribe(std::move(listener));
  listener();
  return nullptr;
}

absl::Status Call::Check() const {
  if (!cancellation_->why.ok()) return cancellation_->why;
  return now() < deadline_ ? absl::OkStatus() : Error(code::kTimeout, "the time ran out");
}

Task<bool> Call::UntilOr(Instant limit, Signal<>& changed, absl::FunctionRef<bool()> done) const {
  CO_RETURN_IF_ERROR(cancellation_->why);
  if (done()) co_return true;
  asio::steady_timer timer(loop_->io());
  const auto wake = [&timer] { timer.cancel(); };
  const std::array subscriptions = {changed.Subscribe(wake), cancellation_->happened.Subscribe(wake),
                                    loop_->skipped().Subscribe(wake)};
  do {
    CO_RETURN_IF_ERROR(Check());
    if (now() >= limit) co_return false;
    timer.expires_after(std::min(limit, deadline_) - now());
    co_await timer.async_wait(kNoThrow);
    CO_RETURN_IF_ERROR(cancellation_->why);
  } while (!done());
  co_return true;
}

Task<> Call::Until(Signal<>& changed, absl::FunctionRef<bool()> done) const {
  co_return (co_await UntilOr(Instant::max(), changed, done)).status();
}

Task<> Call::Sleep(Duration duration) const {
  Signal<> never;
  co_return (co_await UntilOr(now() + duration, never, [] { return false; })).status();
}

}  // namespace browserd
