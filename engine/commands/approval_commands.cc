// Answering held actions.
#include <absl/strings/str_cat.h>

#include "engine/commands/clearance.h"
#include "engine/commands/handlers.h"
#include "engine/commands/settling.h"

namespace browserd {
namespace {

absl::StatusOr<Hold> Answer(Scope& scope, const std::string& id, std::string_view state) {
  ASSIGN_OR_RETURN(Hold hold, scope.session().holds().Take(id, scope.call.now()));
  scope.session().Note("confirm", {{"state", state}, {"target", hold.shown.target()}});
  scope.session().StopAwaitingPerson();
  if (RunMemory& run = scope.workspace().run_memory; run.interrupted) {
    run.steps.push_back(absl::StrCat("- a person ", state, " this: ", hold.shown.action()));
  }
  return hold;
}

Task<> ResumeSubmission(Scope& scope, const Hold& hold) {
  Frame& frame = *hold.submitting_frame;
  const Aftermath aftermath(scope);
  CO_ASSIGN_OR_RETURN(const Json form, co_await frame.Run(scope.call, "stoppedSubject"));
  if (FingerprintOf(frame, form) != hold.fingerprint) co_return ApprovalIsVoid();
  CO_RETURN_IF_ERROR(co_await frame.Run(scope.call, "resumeSubmission"));
  std::ignore = co_await frame.Run(scope.call, "finish");
  co_return co_await aftermath.Await(scope);
}

Task<v1::ConfirmResult> Confirm(Scope& scope, const v1::Confirm& args) {
  CO_ASSIGN_OR_RETURN(const Hold hold, Answer(scope, args.id(), "approved"));
  v1::ConfirmResult result;
  const v1::CommandRequest* const own_request = std::exchange(scope.request, &hold.request);
  scope.approved = hold.fingerprint;
  const absl::Status outcome =
      co_await (hold.submitting_frame ? ResumeSubmission(scope, hold) : RunHandler(scope, *result.mutable_result()));
  scope.request = own_request;
  scope.approved.reset();
  co_await scope.session().LiftBounds();
  if (RunMemory& run = scope.workspace().run_memory; run.interrupted) {
    run.steps.back() +=
        outcome.ok() ? " -> done" : scope.session().secrets().Redact(absl::StrCat(" -> FAILED: ", outcome.message()));
  }
  scope.session().secrets().Redact(*result.mutable_result());
  const std::string reason = ReasonOf(outcome);
  if (reason == "not_found" || reason == "stale_ref" || reason == "frame_detached") co_return ApprovalIsVoid();
  CO_RETURN_IF_ERROR(outcome);
  result.set_confirmed(true);
  result.set_action(hold.shown.action());
  co_return result;
}

Task<v1::DenyResult> Deny(Scope& scope, const v1::Deny& args) {
  CO_ASSIGN_OR_RETURN(const Hold hold, Answer(scope, args.id(), "denied"));
  co_await scope.session().LiftBounds();
  v1::DenyResult result;
  result.set_denied(true);
  result.set_action(hold.shown.action());
  co_return result;
}

}  // namespace

void AddApprovalCommands(Handlers& handlers) {
  handlers.Add(Confirm);
  handlers.Add(Deny);
}

}  // namespace browserd
