#include "engine/commands/handlers.h"

#include "engine/commands/fallback.h"
#include "engine/commands/settling.h"

namespace browserd {
namespace {

const Handlers& AllHandlers() {
  static const Handlers kHandlers = [] {
    Handlers handlers;
    for (const auto add :
         {AddApprovalCommands, AddCaptureCommands, AddFindCommands, AddFormCommands, AddKeyboardCommands,
          AddNavigationCommands, AddNetworkCommands, AddPointerCommands, AddReadingCommands, AddSessionCommands,
          AddSettingCommands, AddStorageCommands, AddTabCommands, AddWaitingCommands}) {
      add(handlers);
    }
    return handlers;
  }();
  return kHandlers;
}

}  // namespace

const google::protobuf::FieldDescriptor* CommandOf(const v1::CommandRequest& request) {
  return v1::CommandRequest::descriptor()->FindFieldByNumber(request.command_case());
}

const v1::CommandTraits& TraitsOf(const google::protobuf::FieldDescriptor& command) {
  return command.message_type()->options().GetExtension(v1::command);
}

Task<> RunHandler(Scope& scope, v1::CommandResponse& response) {
  const google::protobuf::FieldDescriptor& command = *CommandOf(*scope.request);
  const auto& arguments = v1::CommandRequest::GetReflection()->GetMessage(*scope.request, &command);
  auto& result = *v1::CommandResponse::GetReflection()->MutableMessage(
      &response, v1::CommandResponse::descriptor()->FindFieldByName(command.name()));
  GuardPrivacy(scope);
  const std::optional<Aftermath> aftermath = TraitsOf(command).acts() ? std::optional(Aftermath(scope)) : std::nullopt;
  absl::Status outcome = co_await Guard(AllHandlers().For(command.message_type())(scope, arguments, result));
  if (outcome.ok() && aftermath) outcome = co_await aftermath->Await(scope);
  if (!outcome.ok()) response.clear_result();
  co_return outcome;
}

}  // namespace browserd
