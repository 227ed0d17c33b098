#include "server/fleet.h"

#include <absl/strings/ascii.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "engine/base/random.h"
#include "server/rpc/new_message.h"

namespace browserd {

namespace {

using google::protobuf::Message;

constexpr const char* kHopHeader = "browserd-hop-bin";
constexpr std::string_view kUncallable = "in-process:";
// A call is passed on once, and once more only by a replica that is leaving.
constexpr int kMaxHops = 2;
constexpr size_t kMaxRemembered = 100'000;
// A little longer than a missing heartbeat takes to be noticed.
constexpr Duration kVerdictLimit = 8s;

Task<> Pass(RpcStream& from, RpcStream& to, const google::protobuf::Descriptor* type) {
  for (const std::unique_ptr<Message> message = NewMessage(type);;) {
    CO_ASSIGN_OR_RETURN(const bool arrived, co_await from.Read(*message));
    if (!arrived) co_return absl::OkStatus();
    CO_RETURN_IF_ERROR(co_await to.Write(*message));
  }
}

Job PassRequests(Rpc& rpc, ClientStream& onward, bool& passing, Signal<>& ended) {
  if ((co_await Pass(rpc.stream, onward, rpc.method.input_type())).ok()) onward.FinishWriting();
  passing = false;
  ended.Emit();
}

}  // namespace

absl::Status ReplicaDied() {
  return Error(code::kSessionLost, "the replica that held the session has gone; open the page again", "replica_lost");
}

Task<> Fleet::Join(Call call, std::string address) {
  const absl::Status outcome = co_await engine_.leases().Join(
      std::move(call), address.empty() ? absl::StrCat(kUncallable, RandomToken(8)) : std::move(address));
  joined_ = true;
  joining_.Emit();
  co_return outcome;
}

Task<> Fleet::AwaitJoining(const Call& call) {
  if (joined_) co_return absl::OkStatus();
  co_return co_await call.Until(joining_, [this] { return joined_; });
}

void Fleet::UseTls(const Setup& setup) {
  if (setup.tls != tls_ || setup.replica_authorities != authorities_) channels_.clear();
  tls_ = setup.tls;
  authorities_ = setup.replica_authorities;
  server_name_ = setup.config.tls().server_name();
}

void Fleet::BeginLeaving() {
  leaving_ = true;
  engine_.leases().BeginLeaving();
}

int Fleet::HopsOf(const Metadata& metadata) const {
  const auto proof = metadata.find(kHopHeader);
  int hops = 0;
  return proof != metadata.end() && absl::SimpleAtoi(engine_.sealer().Open("hop", proof->second).value_or(""), &hops)
             ? hops
             : 0;
}

Task<std::vector<Leases::Peer>> Fleet::Others(const Call& call) {
  if (!shared()) co_return std::vector<Leases::Peer>();
  CO_ASSIGN_OR_RETURN(std::vector<Leases::Peer> peers, co_await engine_.leases().Peers(call));
  std::erase_if(peers, [](const Leases::Peer& peer) { return peer.address.starts_with(kUncallable); });
  co_return peers;
}

Task<std::string> Fleet::PlaceForNewWork(const Rpc& rpc, const Owner& owner) {
  if (shared() && rpc.hops == 0 && !owner.user.empty()) {
    // If the store cannot say, the desktop counts as offline.
    const auto holder =
        co_await engine_.leases().HolderOf(rpc.call.Within(250ms), "desktop", TableName("desktop", owner));
    if (std::string address = holder.value_or(std::nullopt).value_or(self()); address != self()) co_return address;
  }
  if (!leaving_) co_return "";
  std::vector<Leases::Peer> peers = (co_await Others(rpc.call)).value_or(std::vector<Leases::Peer>());
  std::erase_if(peers, [](const Leases::Peer& peer) { return peer.leaving; });
  if (peers.empty() || rpc.hops >= kMaxHops) co_return Error(code::kShuttingDown, "the server is shutting down");
  co_return peers[next_peer_++ % peers.size()].address;
}

Task<Fleet::Place> Fleet::PlaceOf(const Rpc& rpc, const Owner& owner, const std::string& key) {
  if (!shared() && !leaving_) co_return Place();
  const std::shared_ptr<Lane> lane = engine_.sessions().LaneFor(owner, key, rpc.call.now());
  if (leaving_ ? !lane->Vacate() : lane->session() != nullptr) co_return Place();

  absl::StatusOr<Place> place = co_await Claim(rpc, owner, key);
  const auto known = last_found_.find({owner, key});
  if (Is(place.status(), code::kStoreUnavailable) && known != last_found_.end() && rpc.hops == 0)
    co_return Place{known->second};
  CO_RETURN_IF_ERROR(place);
  if (place->address.empty()) {
    last_found_.erase({owner, key});
  } else if (rpc.hops >= (leaving_ ? kMaxHops : 1)) {
    co_return RetryAfter(Error(code::kUnreachable, "the session has just moved to another replica"), 1s);
  } else {
    if (last_found_.size() >= kMaxRemembered) last_found_.erase(last_found_.begin());
    last_found_[{owner, key}] = place->address;
  }
  co_return place;
}

Task<Fleet::Place> Fleet::Claim(const Rpc& rpc, const Owner& owner, const std::string& key) {
  SessionManager& sessions = engine_.sessions();
  // A claim would take the key, which is wrong if a new session belongs on another replica.
  if (leaving_ || !owner.user.empty()) {
    CO_ASSIGN_OR_RETURN(const std::optional<std::string> holder, co_await sessions.HolderOf(rpc.call, owner, key));
    if (holder && *holder != self()) co_return Place{*holder};
    if (!holder || leaving_) {
      CO_ASSIGN_OR_RETURN(std::string elsewhere, co_await PlaceForNewWork(rpc, owner));
      if (!elsewhere.empty()) co_return Place{std::move(elsewhere)};
    }
  }
  CO_ASSIGN_OR_RETURN(const Leases::Claim claim, co_await sessions.Claim(rpc.call, owner, key));
  if (claim.from_dead) sessions.LaneFor(owner, key, rpc.call.now())->Lose(ReplicaDied(), rpc.call.now(), claim.ticket);
  co_return Place{claim.holder, claim.ticket};
}

RpcClient Fleet::ClientFor(const Rpc& rpc, const std::string& address) {
  // One that has failed would go on refusing calls for a while after its replica is back.
  std::erase_if(channels_,
                [](const auto& entry) { return entry.second->GetState(false) == GRPC_CHANNEL_TRANSIENT_FAILURE; });
  if (channels_.size() > 1000) channels_.clear();
  std::shared_ptr<grpc::Channel>& channel = channels_[address];
  if (!channel) {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 3000);
    NoticeSilence(arguments, 10s, 5s);
    if (!server_name_.empty()) arguments.SetSslTargetNameOverride(server_name_);
    channel = grpc::CreateCustomChannel(
        address,
        tls_ ? grpc::SslCredentials({authorities_, tls_->key, tls_->certificates}) : grpc::InsecureChannelCredentials(),
        arguments);
  }
  Metadata metadata = rpc.metadata;
  // gRPC takes such bytes from a caller, but ends the process when asked to send them.
  for (auto& [name, value] : metadata) std::erase_if(value, [](char c) { return !absl::ascii_isprint(c); });
  metadata[kHopHeader] = engine_.sealer().Seal("hop", absl::StrCat(rpc.hops + 1));
  return {channel, std::move(metadata)};
}

std::unique_ptr<ClientStream> Fleet::Open(const Rpc& rpc, const std::string& address) {
  return ClientFor(rpc, address).Open(rpc.call, NameOf(rpc.method));
}

Task<> Fleet::Relay(Rpc& rpc, const std::string& address, const Message* request) {
  engine_.metrics().CountForwarded();
  const std::unique_ptr<ClientStream> onward = Open(rpc, address);
  if (request != nullptr) {
    std::ignore = co_await onward->Write(*request);
    onward->FinishWriting();
    co_return co_await Pass(*onward, rpc.stream, rpc.method.output_type());
  }
  bool passing = true;
  Signal<> ended;
  rpc.call.loop().Spawn(PassRequests(rpc, *onward, passing, ended));
  const absl::Status outcome = co_await Pass(*onward, rpc.stream, rpc.method.output_type());
  rpc.call.Cancel(Error(code::kCallCancelled, "the call is over"));
  std::ignore = co_await Call(rpc.call.loop()).Until(ended, [&] { return !passing; });
  co_return outcome;
}

Task<> Fleet::AskOthers(const Rpc& rpc, const Message& request, Message& response, std::function<void()> on_each) {
  if (rpc.hops > 0) co_return absl::OkStatus();
  CO_ASSIGN_OR_RETURN(const std::vector<Leases::Peer> peers, co_await Others(rpc.call));
  for (const Leases::Peer& peer : peers) {
    const std::unique_ptr<Message> answer(response.New());
    absl::Status asked = co_await ClientFor(rpc, peer.address)
                             .Ask(rpc.call.Within(20s), NameOf(rpc.method), request, on_each ? response : *answer);
    if (!asked.ok()) asked = co_await Explain(rpc.call, peer.address, asked);
    if (Is(asked, code::kNoSuchThing) || Is(asked, code::kSessionLost) || Is(asked, code::kShuttingDown)) continue;
    CO_RETURN_IF_ERROR(asked);
    on_each ? on_each() : response.MergeFrom(*answer);
  }
  co_return absl::OkStatus();
}

Job Fleet::TellOthers(const Rpc& rpc, const Message& request) {
  for (const Leases::Peer& peer : (co_await Others(rpc.call)).value_or(std::vector<Leases::Peer>())) {
    std::ignore = co_await ClientFor(rpc, peer.address)
                      .Ask(rpc.call.Within(1s), NameOf(rpc.method), request, *NewMessage(rpc.method.output_type()));
  }
}

asio::awaitable<absl::Status> Fleet::Explain(const Call& call, const std::string& address, absl::Status failure) {
  // A replica that stops cancels what it has not begun.
  const bool is_silent = Is(failure, code::kUnreachable) || Is(failure, code::kCallCancelled);
  if (!is_silent || !call.Check().ok()) co_return failure;
  const Call waiting = call.Within(kVerdictLimit);
  do {
    const absl::StatusOr<std::vector<Leases::Peer>> peers = co_await Others(waiting);
    if (!peers.ok()) break;
    if (!std::ranges::contains(*peers, address, &Leases::Peer::address)) co_return ReplicaDied();
  } while ((co_await waiting.Sleep(250ms)).ok());
  co_return RetryAfter(Error(code::kUnreachable, "another replica did not answer"), 1s);
}

}  // namespace browserd
