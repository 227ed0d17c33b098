#include "engine/commands/handlers.h"

#include "engine/commands/fallback.h"
#include "engine/commands/password_guard.h"
#include "engine/commands/settling.h"

namespace browserd {
namespace {

const Handlers& AllHandlers() {
  static const Handlers kHandlers = [] {
    Handlers handlers;
    for (const auto add : {AddApprovalCommands, AddAuthCommands, AddCaptureCommands, AddFindCommands, AddFormCommands,
                           AddKeyboardCommands, AddNavigationCommands, AddNetworkCommands, AddPointerCommands,
                           AddReadingCommands, AddSessionCommands, AddSettingCommands, AddStateCommands,
                           AddStorageCommands, AddTabCommands, AddWaitingCommands}) {
      add(handlers);
    }
    return handlers;
  }();
  return kHandlers;
}

// These must work on a page that is frozen, or that never arrives.
bool LeavesDocumentAlone(const v1::CommandRequest& request) {
  return TraitsOf(request).needs() != v1::CommandTraits::NEEDS_UNSPECIFIED || request.has_tab() || request.has_back() ||
         request.has_forward() || request.has_reload() || request.has_confirm() || request.has_deny();
}

}  // namespace

const google::protobuf::FieldDescriptor* CommandOf(const v1::CommandRequest& request) {
  return v1::CommandRequest::descriptor()->FindFieldByNumber(request.command_case());
}

const v1::CommandTraits& TraitsOf(const v1::CommandRequest& request) {
  return CommandOf(request)->message_type()->options().GetExtension(v1::command);
}

v1::CommandTraits::Needs NeedsOf(const v1::CommandRequest& request) {
  const v1::State::Action state = request.state().action();
  if (state == v1::State::ACTION_SAVE || state == v1::State::ACTION_EXPORT) return v1::CommandTraits::NEEDS_UNSPECIFIED;
  const bool only_asks_store = state == v1::State::ACTION_LIST || state == v1::State::ACTION_CLEAR ||
                               (request.has_auth() && request.auth().action() != v1::Auth::ACTION_LOGIN);
  return only_asks_store ? v1::CommandTraits::NEEDS_NOTHING : TraitsOf(request).needs();
}

Task<> RunHandler(Scope& scope, v1::CommandResponse& response) {
  const google::protobuf::FieldDescriptor& command = *CommandOf(*scope.request);
  const auto& arguments = v1::CommandRequest::GetReflection()->GetMessage(*scope.request, &command);
  auto& result = *v1::CommandResponse::GetReflection()->MutableMessage(
      &response, v1::CommandResponse::descriptor()->FindFieldByName(command.name()));
  GuardPrivacy(scope);
  if (!LeavesDocumentAlone(*scope.request)) CO_RETURN_IF_ERROR(co_await WipePasswords(scope));
  const std::optional<Aftermath> aftermath =
      TraitsOf(*scope.request).acts() ? std::optional(Aftermath(scope)) : std::nullopt;
  absl::Status outcome = co_await Guard(AllHandlers().For(command.message_type())(scope, arguments, result));
  if (outcome.ok() && aftermath) outcome = co_await aftermath->Await(scope);
  if (outcome.ok()) outcome = CheckDownload(scope, response);
  if (!outcome.ok()) response.clear_result();
  co_return outcome;
}

}  // namespace browserd
