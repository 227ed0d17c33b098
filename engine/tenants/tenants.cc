#include "engine/tenants/tenants.h"

#include "policy/text.h"

namespace browserd {

absl::StatusOr<const Agent*> Tenants::Find(std::string_view name) const {
  const auto found = agents_.find(name);
  if (found == agents_.end()) return Error(code::kNoSuchThing, "there is no agent called " + Quote(name));
  return &found->second;
}

absl::Status Tenants::CountRequest(const std::string& agent) {
  const auto found = agents_.find(agent);
  const double rate = found == agents_.end() ? 0 : found->second.max_requests_per_second.value_or(0);
  if (rate == 0) return absl::OkStatus();
  const auto interval = std::chrono::duration_cast<Duration>(std::chrono::duration<double>(1 / rate));
  const Instant now = loop_.Now();
  Instant& rested_at = rested_at_[agent];
  const Instant next = std::max(rested_at, now) + interval;
  if (const Duration early = next - now - std::max<Duration>(2s, interval); early > Duration()) {
    return RetryAfter(Error(code::kRateLimited, absl::StrCat("this agent may make ", rate, " requests a second")),
                      std::chrono::ceil<std::chrono::milliseconds>(early));
  }
  rested_at = next;
  return absl::OkStatus();
}

}  // namespace browserd
