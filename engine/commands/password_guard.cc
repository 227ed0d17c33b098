#include "engine/commands/password_guard.h"

#include <ranges>

#include "engine/session/logins.h"

namespace browserd {
namespace {

Task<> WipeFrames(Scope& scope) {
  const auto& passwords = scope.session().logins().passwords();
  CO_RETURN_IF_ERROR(co_await scope.page().AwaitArrival(scope.call));
  for (const auto& [id, frame] : std::map(scope.page().frames().all())) {
    if (!passwords.contains(frame->origin())) continue;
    // Once the script is in a document, a call reaches that document or none. So no other origin is sent a password.
    absl::Status wiped = co_await frame->Prepare(scope.call);
    const auto known = passwords.find(frame->origin());
    if (wiped.ok() && known != passwords.end())
      wiped = (co_await frame->Run(scope.call, "wipePasswords", known->second)).status();
    if (!frame->detached()) CO_RETURN_IF_ERROR(wiped);
  }
  co_return absl::OkStatus();
}

}  // namespace

Task<> WipePasswords(Scope& scope) {
  if (!scope.tab || scope.session().logins().passwords().empty()) co_return absl::OkStatus();
  while (true) {
    const absl::Status wiped = co_await WipeFrames(scope);
    if (ReasonOf(wiped) != kNavigated) co_return wiped;
    CO_RETURN_IF_ERROR(co_await scope.call.Sleep(10ms));
  }
}

void MaskPasswords(const Session& session, v1::CommandResponse& response) {
  const Secrets& masks = session.logins().password_masks();
  if (masks.empty()) return;
  // Programs act on these, and a weak password could happen to be part of one.
  v1::CommandResponse fixed;
  if (response.has_code()) fixed.set_code(response.code());
  if (response.has_reason()) fixed.set_reason(response.reason());
  if (response.has_pending_action())
    fixed.mutable_pending_action()->set_confirmation_id(response.pending_action().confirmation_id());
  masks.Redact(response);
  response.MergeFrom(fixed);
}

absl::Status CheckDownload(const Scope& scope, const v1::CommandResponse& response) {
  if (!response.has_download()) return absl::OkStatus();
  for (const std::string& password : scope.session().logins().passwords() | std::views::values | std::views::join) {
    if (response.download().data().contains(password))
      return Error(code::kForbidden, "the file holds a stored password", "password_guard");
  }
  return absl::OkStatus();
}

}  // namespace browserd
