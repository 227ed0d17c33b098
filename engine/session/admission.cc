#include "engine/session/admission.h"

#include <absl/strings/str_cat.h>

namespace browserd {

Task<Admission::Slot> Admission::Enter(const Call& call, const std::string& agent) {
  if (HasRoomFor(agent)) co_return Grant(agent);
  const auto waiter = std::make_shared<Waiter>(agent);
  if (MakeRoomFor(agent)) {
    queue_.push_back(waiter);
    // A session given to a call that is nearly out of time is wasted, and under overload every one would be.
    const Duration patience = std::min(limits_.queue_timeout, call.remaining() / 2);
    const auto woken = co_await call.UntilOr(call.now() + patience, waiter->changed,
                                             [&] { return waiter->slot || waiter->displaced; });
    queue_.remove(waiter);
    // Time that runs out in the queue is the server's lack of room, not the page's slowness.
    if (!Is(woken.status(), code::kTimeout)) CO_RETURN_IF_ERROR(woken);
  }
  if (waiter->slot) co_return std::move(waiter->slot);
  co_return RetryAfter(
      Error(code::kSessionCap, free() > 0 ? "this agent has used up its share of the sessions"
                                          : absl::StrCat("all ", limits_.max_sessions, " sessions are in use")),
      1s);
}

// A full queue gives up the newest place of the agent with the most, so that one agent cannot shut the others out.
bool Admission::MakeRoomFor(const std::string& agent) {
  if (queued() < limits_.max_queue) return true;
  std::map<std::string, int> places = {{agent, 1}};
  for (const auto& waiter : queue_) ++places[waiter->agent];
  const auto greediest = std::ranges::max_element(places, {}, [](const auto& entry) { return entry.second; });
  if (greediest->second <= places[agent]) return false;
  const std::shared_ptr<Waiter> newest =
      *std::ranges::find(queue_ | std::views::reverse, greediest->first, &Waiter::agent);
  queue_.remove(newest);
  newest->displaced = true;
  newest->changed.Emit();
  return true;
}

bool Admission::HasRoomFor(const std::string& agent) {
  const int kept_back = agents_ == 1 ? 0 : (capacity() + 3) / 4;
  return free() > kept_back || (free() > 0 && held_[agent] < std::max(1, capacity() / agents_));
}

Admission::Slot Admission::Grant(const std::string& agent) {
  ++taken_;
  ++held_[agent];
  return {this, [agent](Admission* self) { self->Release(agent); }};
}

void Admission::Release(const std::string& agent) {
  --taken_;
  --held_[agent];
  while (!queue_.empty()) {
    const std::shared_ptr<Waiter> next =
        *std::ranges::min_element(queue_, {}, [&](const auto& waiter) { return held_[waiter->agent]; });
    if (!HasRoomFor(next->agent)) return;
    queue_.remove(next);
    next->slot = Grant(next->agent);
    next->changed.Emit();
  }
}

}  // namespace browserd
