#pragma once

#include "engine/commands/scope.h"
#include "policy/approval.h"

// Holds an input for approval if the session asks for that. Each fails with `confirmation_required` after filing the
// hold, or with reason `confirmation_void` if what was approved has changed since.
namespace browserd {

// `subject` is what the page script says that the input lands on, in `frame`. Gives whether the input may submit a
// form.
absl::StatusOr<bool> Clear(Scope& scope, const Input& input, const Frame& frame, const Json& subject);

// For what concerns the tab as a whole: navigating, scrolling, scripts.
absl::Status Clear(Scope& scope, const Input& input);

// Also fails if the browser allows no scripts.
absl::Status ClearScript(Scope& scope, const std::string& script);

// For a submission that an input set off unforeseen, and that the page script has stopped.
absl::Status HoldSubmission(Scope& scope, const std::shared_ptr<Frame>& frame, const Json& form);

// The same for one that came after its input was over, if there has been one since this was last asked.
Task<> HoldLateSubmission(Scope& scope);

std::string FingerprintOf(const Frame& frame, const Json& subject);
absl::Status ApprovalIsVoid();

}  // namespace browserd
