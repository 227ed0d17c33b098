#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/commands/dispatcher.h"

namespace browserd {

// One client's stream of commands, whatever carries it. It joins chunked uploads, splits large replies, and owns the
// sessions of commands that name no key.
class CommandStream : public std::enable_shared_from_this<CommandStream> {
 public:
  // Cancelling `call` ends every command. `send` must write messages in the order that it is given them.
  CommandStream(Dispatcher& dispatcher, Call call, Caller caller, ReplySink send);
  CommandStream(const CommandStream&) = delete;
  CommandStream& operator=(const CommandStream&) = delete;
  ~CommandStream();

  // With a `refusal`, that is its answer, in its turn. `held` is kept until it has been answered.
  void Receive(v1::CommandRequest request, absl::Status refusal = absl::OkStatus(), Subscription held = nullptr);

  // Where this stream keeps a user's session that has no key.
  std::shared_ptr<Lane> OwnLane(const std::string& user);

  // Waits until there is room for another request, which a client that reads no replies stops making.
  Task<> AwaitRoom();

  // For when the client has finished sending or has gone: returns once every command has ended.
  Job Drain();

 private:
  struct Upload {
    v1::CommandRequest request;
    absl::Status refusal;
  };

  static Job Serve(std::shared_ptr<CommandStream> self, v1::CommandRequest request, absl::Status refusal,
                   Subscription held = nullptr);
  Task<> Answer(v1::CommandRequest request, const absl::Status& refusal);
  Task<> Send(const Call& call, const std::string& id, v1::CommandResponse reply);
  void AddToUpload(Upload& upload, v1::CommandRequest part);
  std::shared_ptr<Lane> LaneOf(const v1::CommandRequest& request);

  Dispatcher& dispatcher_;
  Call call_;
  // Cancelled when only streams of frames are left and the client has finished.
  Call follow_ups_;
  Caller caller_;
  ReplySink send_;
  std::map<std::string, std::shared_ptr<Lane>> own_lanes_;
  std::map<std::string, Upload> uploads_;
  size_t upload_bytes_ = 0;
  int running_ = 0;
  int following_ = 0;
  size_t running_bytes_ = 0;
  bool finished_sending_ = false;
  Signal<> changed_;
};

}  // namespace browserd
