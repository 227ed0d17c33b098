#pragma once

#include <functional>
#include <map>

#include "browserd/v1/options.pb.h"
#include "engine/commands/scope.h"

namespace browserd {

// Each command's one handler, found by the type of its arguments.
class Handlers {
 public:
  using Message = google::protobuf::Message;
  using Handler = std::function<Task<>(Scope&, const Message& arguments, Message& result)>;

  template <typename Arguments, typename Result>
  void Add(asio::awaitable<absl::StatusOr<Result>> (*handle)(Scope&, const Arguments&)) {
    handlers_[Arguments::descriptor()] = [handle](Scope& scope, const Message& arguments, Message& result) {
      return Keep(handle(scope, google::protobuf::DownCastMessage<Arguments>(arguments)),
                  google::protobuf::DynamicCastMessage<Result>(result));
    };
  }

  const Handler& For(const google::protobuf::Descriptor* arguments) const { return handlers_.at(arguments); }

 private:
  template <typename Result>
  static Task<> Keep(asio::awaitable<absl::StatusOr<Result>> task, Result& result) {
    CO_ASSIGN_OR_RETURN(result, co_await std::move(task));
    co_return absl::OkStatus();
  }

  std::map<const google::protobuf::Descriptor*, Handler> handlers_;
};

// Each is in the file of its subject.
void AddApprovalCommands(Handlers& handlers);
void AddAuthCommands(Handlers& handlers);
void AddCaptureCommands(Handlers& handlers);
void AddFindCommands(Handlers& handlers);
void AddFormCommands(Handlers& handlers);
void AddKeyboardCommands(Handlers& handlers);
void AddNavigationCommands(Handlers& handlers);
void AddNetworkCommands(Handlers& handlers);
void AddPointerCommands(Handlers& handlers);
void AddReadingCommands(Handlers& handlers);
void AddSessionCommands(Handlers& handlers);
void AddSettingCommands(Handlers& handlers);
void AddStateCommands(Handlers& handlers);
void AddStorageCommands(Handlers& handlers);
void AddTabCommands(Handlers& handlers);
void AddWaitingCommands(Handlers& handlers);

// The field of the request's command; null if it has none.
const google::protobuf::FieldDescriptor* CommandOf(const v1::CommandRequest& request);
// The request must have a command.
const v1::CommandTraits& TraitsOf(const v1::CommandRequest& request);

// As its traits say, except where that depends on the command's action.
v1::CommandTraits::Needs NeedsOf(const v1::CommandRequest& request);

// Runs the scope's command and waits for what it set off. Its result goes into `response` only if it succeeds.
Task<> RunHandler(Scope& scope, v1::CommandResponse& response);

}  // namespace browserd
