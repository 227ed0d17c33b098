#pragma once

#include <map>
#include <string>

#include "engine/base/loop.h"
#include "policy/agents.h"

namespace browserd {

// The agents as they are configured now, and how fast each is calling. Use only on the loop's thread.
class Tenants {
 public:
  Tenants(Loop& loop, Agents agents) : loop_(loop), agents_(std::move(agents)) {}

  void Replace(Agents agents) { agents_ = std::move(agents); }
  const Agents& all() const { return agents_; }

  // Valid until the next suspension. Fails with `not_found`.
  absl::StatusOr<const Agent*> Find(std::string_view name) const;

  // Fails with `rate_limited`, saying when to retry.
  absl::Status CountRequest(const std::string& agent);

 private:
  Loop& loop_;
  Agents agents_;
  // When each agent's allowance of requests will be whole again.
  std::map<std::string, Instant> rested_at_;
};

}  // namespace browserd
