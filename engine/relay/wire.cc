#include "engine/relay/wire.h"

#include <climits>

namespace browserd {

void Wire::Send(const std::string& session, std::string_view method, Json params, OnAnswer on_answer) {
  last_id_ = last_id_ % (INT_MAX - 1) + 1;
  Json message = {{"id", last_id_}, {"method", method}, {"params", std::move(params)}};
  if (!session.empty()) message["sessionId"] = session;
  std::string text = DumpJson(message);
  if (on_answer) {
    pending_bytes_ += text.size();
    pending_[last_id_] = {session, text.size(), std::move(on_answer)};
  }
  transport_->Send(std::move(text));
}

void Wire::Answer(Json message) {
  auto entry = pending_.extract(IntAt(message, "id"));
  if (!entry) return;
  pending_bytes_ -= entry.mapped().bytes;
  entry.mapped().on_answer(std::move(message));
}

void Wire::Forget(const std::string& session) {
  absl::erase_if(pending_, [&](const auto& entry) {
    if (entry.second.session != session) return false;
    pending_bytes_ -= entry.second.bytes;
    return true;
  });
}

bool Wire::congested() const {
  constexpr size_t kMaxPending = 100'000;
  return pending_.size() >= kMaxPending || pending_bytes_ >= cdp::kMaxMessageBytes;
}

}  // namespace browserd
