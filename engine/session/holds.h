#pragma once

#include <list>
#include <memory>
#include <string>

#include "browserd/v1/command.pb.h"
#include "engine/page/frame.h"

namespace browserd {

// An action that waits for approval.
struct Hold {
  v1::PendingAction shown;
  // The document, element and values that the approval is for.
  std::string fingerprint;
  v1::CommandRequest request;
  // Set if the request has run, and what is held is the form submission that it set off in this frame.
  std::shared_ptr<Frame> submitting_frame;
  Instant expires;
};

class Holds {
 public:
  // Past a small number, the oldest goes.
  void Add(Hold hold);

  // Each id works once. Fails with reason `unknown_confirmation`.
  absl::StatusOr<Hold> Take(std::string_view id, Instant now);

  std::list<Hold> TakeExpired(Instant now);

  // Oldest first.
  const std::list<Hold>& all() const { return holds_; }

 private:
  std::list<Hold> holds_;
};

}  // namespace browserd
