#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "server/methods.h"
#include "server/rpc/client.h"
#include "server/setup.h"

namespace browserd {

// `session_lost`, for a session on a replica that has gone.
absl::Status ReplicaDied();

// This replica among the others that share its store: which of them is to do a piece of work, and how to call them.
// Without a shared store, it is always this one. Use only on the loop's thread.
class Fleet {
 public:
  struct Place {
    // Empty for this replica.
    std::string address;
    // Keeps a session's key here until its command has had its turn.
    Subscription claim;
  };

  explicit Fleet(Engine& engine) : engine_(engine) {}

  // An empty address is for a server that nobody else can call.
  Task<> Join(Call call, std::string address);
  // The port is open a moment before that has been tried.
  Task<> AwaitJoining(const Call& call);
  void UseTls(const Setup& setup);
  // From now on new work goes to the others, or is refused.
  void BeginLeaving();

  bool shared() const { return engine_.vault().shared(); }
  const std::string& self() const { return engine_.leases().self(); }
  // How often a call has been passed on, if a replica vouches for that.
  int HopsOf(const Metadata& metadata) const;

  // For work that needs a new session: where the user's desktop is, or any replica that is not leaving. Fails with
  // `BROWSER_UNAVAILABLE`.
  Task<std::string> PlaceForNewWork(const Rpc& rpc, const Owner& owner);
  // Where a session is, or is to open.
  Task<Place> PlaceOf(const Rpc& rpc, const Owner& owner, const std::string& key);

  // Makes the same call there: as the same caller, with its deadline and cancellation.
  std::unique_ptr<ClientStream> Open(const Rpc& rpc, const std::string& address);
  // Has the call answered there. Without `request`, which has been read already, the caller's messages are passed on.
  Task<> Relay(Rpc& rpc, const std::string& address, const google::protobuf::Message* request);
  // Makes the same call on every other replica and merges their responses into `response`, unless this call came from
  // one. A replica that answers `not_found` adds nothing; `on_each` may take over from merging.
  Task<> AskOthers(const Rpc& rpc, const google::protobuf::Message& request, google::protobuf::Message& response,
                   std::function<void()> on_each = nullptr);
  // Makes the same call on every other replica for its effect alone, and lets any of them fail.
  Job TellOthers(const Rpc& rpc, const google::protobuf::Message& request);
  // `session_lost` in place of `unreachable`, if the replica turns out to have died.
  asio::awaitable<absl::Status> Explain(const Call& call, const std::string& address, absl::Status failure);

 private:
  RpcClient ClientFor(const Rpc& rpc, const std::string& address);
  Task<std::vector<Leases::Peer>> Others(const Call& call);
  Task<Place> Claim(const Rpc& rpc, const Owner& owner, const std::string& key);

  Engine& engine_;
  bool joined_ = false;
  Signal<> joining_;
  bool leaving_ = false;
  size_t next_peer_ = 0;
  std::optional<TlsIdentity> tls_;
  std::string authorities_;
  std::string server_name_;
  std::map<std::string, std::shared_ptr<grpc::Channel>> channels_;
  // Where sessions were last found, for when the store cannot say.
  std::map<std::pair<Owner, std::string>, std::string> last_found_;
};

}  // namespace browserd
