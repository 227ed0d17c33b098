#include "engine/session/holds.h"

namespace browserd {

void Holds::Add(Hold hold) {
  constexpr size_t kMaxHolds = 16;
  // A held upload keeps its files, so only one is kept.
  if (hold.request.has_upload()) holds_.remove_if([](const Hold& known) { return known.request.has_upload(); });
  if (holds_.size() == kMaxHolds) holds_.pop_front();
  holds_.push_back(std::move(hold));
}

absl::StatusOr<Hold> Holds::Take(std::string_view id, Instant now) {
  const auto found = std::ranges::find_if(
      holds_, [&](const Hold& hold) { return hold.shown.confirmation_id() == id && hold.expires > now; });
  if (found == holds_.end()) {
    return Error(code::kInvalid, "nothing is held under this id: it is wrong, used or expired", "unknown_confirmation");
  }
  Hold hold = std::move(*found);
  holds_.erase(found);
  return hold;
}

std::list<Hold> Holds::TakeExpired(Instant now) {
  std::list<Hold> expired;
  expired.splice(expired.end(), holds_, holds_.begin(),
                 std::ranges::find_if(holds_, [&](const Hold& hold) { return hold.expires > now; }));
  return expired;
}

}  // namespace browserd
