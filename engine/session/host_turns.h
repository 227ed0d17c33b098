#pragma once

#include <map>
#include <memory>

#include "engine/session/admission.h"

namespace browserd {

// Caps the page loads that are under way at once to each host. Waiting agents take turns.
class HostTurns {
 public:
  // 0 for no cap.
  explicit HostTurns(int per_host) : per_host_(per_host) {}

  // Fails with `rate_limited` if the call's time runs out first, or too many wait.
  Task<Admission::Slot> Take(const Call& call, const std::string& host, const std::string& agent);

 private:
  int per_host_;
  std::map<std::string, std::weak_ptr<Admission>> hosts_;
};

}  // namespace browserd
