#include "server/command_router.h"

#include "engine/commands/command_stream.h"
#include "engine/commands/handlers.h"
#include "policy/limits.h"
#include "server/fleet.h"

namespace browserd {

namespace {

// A user and a key, which is empty for the stream's own session.
using SessionName = std::pair<std::string, std::string>;

constexpr size_t kMaxUploads = 64;
constexpr size_t kMaxOwnSessions = 1000;

Task<> Send(RpcStream& stream, v1::CommandResponse reply) { co_return co_await stream.Write(reply); }

// The stream to one other replica. There each request has a number for its id, since a caller's ids may repeat.
struct Onward {
  struct Pending {
    std::string id;
    SessionName session;
  };

  std::string address;
  std::unique_ptr<ClientStream> stream;
  std::map<int64_t, Pending> pending;
  // The users whose sessions without a key are there.
  std::set<std::string> own_sessions;
};

class Router {
 public:
  explicit Router(Rpc& rpc)
      : rpc_(rpc),
        here_(std::make_shared<CommandStream>(
            rpc.engine.dispatcher(), rpc.call, rpc.caller,
            [&rpc](const Call&, v1::CommandResponse reply) { return Send(rpc.stream, std::move(reply)); })) {}

  Task<> Serve() {
    const absl::Status reading = co_await Guard(ReadAll());
    for (const auto& [address, onward] : onwards_) onward->stream->FinishWriting();
    co_await here_->Drain();
    std::ignore = co_await Call(rpc_.call.loop()).Until(ended_, [this] { return listening_ == 0; });
    co_return reading.ok() ? rpc_.call.Check() : reading;
  }

 private:
  // Where the later messages of an upload go.
  struct Upload {
    std::shared_ptr<Onward> onward;
    int64_t number = 0;
  };

  Task<> ReadAll() {
    for (v1::CommandRequest request;;) {
      CO_RETURN_IF_ERROR(co_await here_->AwaitRoom());
      CO_ASSIGN_OR_RETURN(const bool arrived, co_await rpc_.stream.Read(request));
      if (!arrived) co_return absl::OkStatus();
      co_await Route(std::move(request));
    }
  }

  Job Route(v1::CommandRequest request) {
    if (request.user().empty() && rpc_.caller.user) request.set_user(*rpc_.caller.user);
    if (request.session_open().generate_key() && request.session_key().empty())
      request.set_session_key(MakeUpSessionKey());
    Upload way;
    absl::StatusOr<Fleet::Place> place = Fleet::Place();
    if (const auto upload = uploads_.find(request.id()); request.has_upload() && upload != uploads_.end()) {
      way = std::move(uploads_.extract(upload).mapped());
    } else {
      place = co_await PlaceFor(request);
      if (const auto* command = CommandOf(request); command != nullptr && !place.ok()) {
        rpc_.engine.metrics().CountCommand(rpc_.caller.agent, std::string(command->name()), {}, CodeOf(place.status()));
      }
      if (place.ok() && !place->address.empty()) way = Register(place->address, request);
    }
    if (request.has_upload() && request.more() && uploads_.size() < kMaxUploads) uploads_[request.id()] = way;
    if (!way.onward) co_return here_->Receive(std::move(request), place.status(), place.ok() ? place->claim : nullptr);
    request.set_id(absl::StrCat(way.number));
    // A failure shows in the replies.
    std::ignore = co_await way.onward->stream->Write(request);
  }

  Task<Fleet::Place> PlaceFor(const v1::CommandRequest& request) {
    CO_ASSIGN_OR_RETURN(const Owner owner, rpc_.caller.OwnerOf(request.user()));
    CO_RETURN_IF_ERROR(CheckSize(request.session_key(), kMaxLabelBytes, "sessionKey"));
    CO_RETURN_IF_ERROR(CheckSize(request.id(), kMaxLabelBytes, "id"));
    // Giving a session back is never too much.
    if (!request.has_close()) CO_RETURN_IF_ERROR(rpc_.Count());
    const SessionName session = {request.user(), request.session_key()};
    for (const auto& [address, onward] : onwards_) {
      const bool follows = session.second.empty() ? onward->own_sessions.contains(session.first)
                                                  : std::ranges::contains(onward->pending | std::views::values, session,
                                                                          &Onward::Pending::session);
      if (follows) co_return Fleet::Place{address};
    }
    if (!session.second.empty()) co_return co_await rpc_.fleet.PlaceOf(rpc_, owner, session.second);
    if (!here_->OwnLane(owner.user)->forgettable(rpc_.call.now())) co_return Fleet::Place();
    CO_ASSIGN_OR_RETURN(std::string address, co_await rpc_.fleet.PlaceForNewWork(rpc_, owner));
    if (onwards_.contains(address) && onwards_[address]->own_sessions.size() >= kMaxOwnSessions)
      co_return Invalid("one stream may serve 1000 users without a sessionKey");
    co_return Fleet::Place{std::move(address)};
  }

  Upload Register(const std::string& address, const v1::CommandRequest& request) {
    std::shared_ptr<Onward>& onward = onwards_[address];
    if (!onward) {
      onward = std::make_shared<Onward>(address, rpc_.fleet.Open(rpc_, address));
      ++listening_;
      rpc_.call.loop().Spawn(Listen(onward));
    }
    rpc_.engine.metrics().CountForwarded();
    onward->pending[++count_] = {request.id(), {request.user(), request.session_key()}};
    if (request.session_key().empty()) onward->own_sessions.insert(request.user());
    return {onward, count_};
  }

  Task<> PassReplies(Onward& onward) {
    for (v1::CommandResponse reply;;) {
      CO_ASSIGN_OR_RETURN(const bool arrived, co_await onward.stream->Read(reply));
      if (!arrived) co_return Error(code::kUnreachable, "another replica ended the stream");
      int64_t number = 0;
      const auto request = absl::SimpleAtoi(reply.id(), &number) ? onward.pending.find(number) : onward.pending.end();
      if (request == onward.pending.end()) continue;
      reply.set_id(request->second.id);
      if (!reply.more()) onward.pending.erase(request);
      CO_RETURN_IF_ERROR(co_await rpc_.stream.Write(reply));
    }
  }

  Job Listen(std::shared_ptr<Onward> onward) {
    absl::Status ending = co_await Guard(PassReplies(*onward));
    // Requests for its sessions keep joining it meanwhile, so that their replies stay in order.
    if (!onward->pending.empty()) ending = co_await rpc_.fleet.Explain(rpc_.call, onward->address, ending);
    onwards_.erase(onward->address);
    for (const std::string& user : onward->own_sessions) {
      here_->OwnLane(user)->Lose(ReplicaDied(), rpc_.call.now(), nullptr);
    }
    for (const auto& [number, request] : onward->pending) {
      v1::CommandResponse reply = FailureReply(ending);
      reply.set_id(request.id);
      std::ignore = co_await rpc_.stream.Write(reply);
    }
    --listening_;
    ended_.Emit();
  }

  Rpc& rpc_;
  std::shared_ptr<CommandStream> here_;
  std::map<std::string, std::shared_ptr<Onward>> onwards_;
  std::map<std::string, Upload> uploads_;
  int64_t count_ = 0;
  int listening_ = 0;
  Signal<> ended_;
};

}  // namespace

Task<> RouteCommands(Rpc& rpc) {
  Router router(rpc);
  co_return co_await router.Serve();
}

}  // namespace browserd
