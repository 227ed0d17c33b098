#include "engine/session/host_turns.h"

namespace browserd {

Task<Admission::Slot> HostTurns::Take(const Call& call, const std::string& host, const std::string& agent) {
  if (per_host_ == 0) co_return nullptr;
  std::erase_if(hosts_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Admission> line = hosts_[host].lock();
  if (!line) hosts_[host] = line = std::make_shared<Admission>(AdmissionLimits{per_host_, 1000, Call::kForever});
  absl::StatusOr<Admission::Slot> slot = co_await line->Enter(call, agent);
  if (Is(slot.status(), code::kSessionCap)) {
    co_return RetryAfter(
        Error(code::kRateLimited, absl::StrCat(host, " has ", per_host_, " pages loading, which is maxLoadsPerHost"),
              "host"),
        1s);
  }
  CO_RETURN_IF_ERROR(slot);
  // A pair destroys its second member first, so the slot does not outlive its line.
  co_return std::make_shared<std::pair<std::shared_ptr<Admission>, Admission::Slot>>(line, *std::move(slot));
}

}  // namespace browserd
