#pragma once

#include <absl/functional/function_ref.h>

#include <memory>

#include "engine/base/loop.h"
#include "engine/base/signal.h"
#include "engine/base/task.h"

namespace browserd {

// The deadline and cancellation that every wait takes. Copies share the cancellation. Use only on the loop's thread.
class Call {
 public:
  static constexpr Duration kForever = std::chrono::hours(24 * 365 * 50);

  explicit Call(Loop& loop, Duration budget = kForever);

  // The same call, ending at the sooner of the two deadlines.
  Call Within(Duration budget) const { return Before(now() + budget); }
  Call Before(Instant deadline) const;

  // A call that ends with this one, but can also be cancelled alone.
  Call Branch() const;

  // Ends every wait with `why`. The first reason stands.
  void Cancel(absl::Status why) const;

  // Cancels this call when `other` is cancelled, for as long as the result is kept.
  [[nodiscard]] Subscription CancelWith(const Call& other) const;

  // Runs `listener` on cancellation, or now if that has happened.
  [[nodiscard]] Subscription OnCancel(std::function<void()> listener) const;

  // OK, the reason for cancelling, or `timeout`.
  absl::Status Check() const;

  // Waits until `done` holds, asking again whenever `changed` fires.
  Task<> Until(Signal<>& changed, absl::FunctionRef<bool()> done) const;

  // The same, but gives false instead of failing if `limit` comes before the call's own end.
  Task<bool> UntilOr(Instant limit, Signal<>& changed, absl::FunctionRef<bool()> done) const;

  Task<> Sleep(Duration duration) const;

  Loop& loop() const { return *loop_; }
  Instant now() const { return loop_->Now(); }
  Instant deadline() const { return deadline_; }
  Duration remaining() const { return deadline_ - now(); }

 private:
  struct Cancellation {
    absl::Status why;
    Signal<> happened;
    Subscription to_parent;
    // A branch's own branches must hear of a cancellation even when nobody else holds the one in between.
    std::shared_ptr<Cancellation> parent;
  };

  Loop* loop_;
  Instant deadline_;
  std::shared_ptr<Cancellation> cancellation_;
};

}  // namespace browserd
