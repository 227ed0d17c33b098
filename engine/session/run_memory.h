#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/domain_list.h"

namespace browserd {

// Where a run may go.
struct RunBounds {
  // Where its variables may be put unless the caller says otherwise.
  DomainList home;
  // The hosts that its tabs may open; empty for all that the browser allows.
  DomainList places;
  // Whether `places` also limits what pages load.
  bool covers_resources = false;
};

// What one run leaves in a session for the next.
struct RunMemory {
  std::optional<RunBounds> bounds;
  // In the words that the model is shown.
  std::vector<std::string> steps;
  std::string notes;
  // It stopped for a person, and the next run carries it on.
  bool interrupted = false;
};

}  // namespace browserd
