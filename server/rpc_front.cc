#include "server/rpc_front.h"

#include <absl/cleanup/cleanup.h>
#include <grpcpp/impl/server_callback_handlers.h>
#include <grpcpp/impl/service_type.h>

#include "engine/engine.h"
#include "server/fleet.h"
#include "server/gate.h"
#include "server/rpc/duplex.h"
#include "server/rpc/status.h"

namespace browserd {

namespace {

using Bidi = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;
using google::protobuf::MethodDescriptor;

constexpr int kMaxRequestValues = 200'000;

Metadata MetadataOf(const grpc::CallbackServerContext& context) {
  Metadata metadata;
  for (const auto& [key, value] : context.client_metadata()) {
    const std::string_view name(key.data(), key.size());
    if (name == "authorization" || name == "traceparent" || name.starts_with("browserd-"))
      metadata.emplace(name, std::string(value.data(), value.size()));
  }
  return metadata;
}

absl::Status CheckAccess(const Caller& caller, const Access& access) {
  const auto unless = [](bool allowed, std::string_view who) {
    return allowed ? absl::OkStatus() : Error(code::kForbidden, absl::StrCat(who, " cannot make this call"));
  };
  if (caller.kind == Caller::kToken) return unless(access.tokens, "a user's token");
  if (caller.kind == Caller::kDesktop) return unless(access.desktops, "a desktop's token");
  if (caller.kind == Caller::kLink) return unless(access.links, "a live link");
  return caller.agent.empty() ? unless(access.operator_key, "the operator's key")
                              : unless(access.keys, "an agent's key");
}

}  // namespace

// On the wire, a call of any shape is a two-way stream of bytes. It deletes itself.
class RpcFront::Reactor final : public Bidi, public RpcStream {
 public:
  Reactor(RpcFront& front, const MethodDescriptor& method, const grpc::CallbackServerContext& context)
      : front_(front),
        loop_(front.engine_.loop()),
        budget_(std::min<Duration>(context.deadline() - std::chrono::system_clock::now(), Call::kForever)),
        duplex_(
            loop_, [this](grpc::ByteBuffer* bytes) { StartRead(bytes); },
            [this](grpc::ByteBuffer* bytes) { StartWrite(bytes); }) {
    loop_.Spawn(Serve(method, MetadataOf(context)));
  }

  Task<bool> Read(google::protobuf::Message& message) override {
    return duplex_.Read(call(), message, kMaxRequestValues);
  }
  Task<> Write(const google::protobuf::Message& message) override { return duplex_.Write(message); }

  void OnReadDone(bool ok) override { duplex_.OnReadDone(ok); }
  void OnWriteDone(bool ok) override { duplex_.OnWriteDone(ok); }
  void OnCancel() override {
    loop_.Post([this] { call().Cancel(Error(code::kCallCancelled, "the caller cancelled")); });
  }
  // On the loop, behind whatever the other reactions have posted.
  void OnDone() override {
    loop_.Post([this] { delete this; });
  }

 private:
  // Made on the loop's thread, to which a Call belongs.
  const Call& call() {
    if (!call_) call_ = front_.engine_.NewCall().Within(budget_);
    return *call_;
  }

  Job Serve(const MethodDescriptor& method, Metadata metadata) {
    const Instant began = loop_.Now();
    const std::string name = NameOf(method);
    // The gate learns which tokens have been withdrawn while the replica joins.
    const absl::Status joined = co_await front_.fleet_.AwaitJoining(call());
    const absl::StatusOr<Caller> caller = joined.ok() ? front_.gate_.Identify(metadata) : joined;
    absl::Status outcome = caller.status();
    if (caller.ok()) {
      const int hops = front_.fleet_.HopsOf(metadata);
      Rpc rpc{call(),
              *caller,
              *this,
              front_.engine_,
              front_.fleet_,
              front_.gate_,
              front_.public_url_,
              method,
              std::move(metadata),
              hops};
      outcome = co_await Guard(front_.Serve(rpc, front_.methods_.all().at(name)));
    }
    front_.engine_.metrics().CountRpc(caller.ok() ? caller->agent : "", name, loop_.Now() - began, CodeOf(outcome));
    duplex_.Close();
    Finish(ToRpcStatus(outcome));
  }

  RpcFront& front_;
  Loop& loop_;
  Duration budget_;
  Duplex duplex_;
  std::optional<Call> call_;
};

// Registered the way generated code does it, so that reflection lists it.
class RpcFront::Service final : public grpc::Service {
 public:
  void Add(RpcFront& front, const MethodDescriptor& method) {
    const std::string& path = paths_.emplace_back(absl::StrCat("/", method.service()->full_name(), "/", method.name()));
    AddMethod(new grpc::internal::RpcServiceMethod(path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING, nullptr));
    MarkMethodRawCallback(static_cast<int>(paths_.size()) - 1,
                          new grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>(
                              [&front, &method](grpc::CallbackServerContext* context) -> Bidi* {
                                return new Reactor(front, method, *context);
                              }));
  }

 private:
  std::list<std::string> paths_;
};

RpcFront::RpcFront(Methods methods, Engine& engine, Fleet& fleet, Gate& gate, const std::string& public_url)
    : methods_(std::move(methods)),
      engine_(engine),
      fleet_(fleet),
      gate_(gate),
      public_url_(public_url),
      endless_(engine.loop()) {}

RpcFront::~RpcFront() = default;

void RpcFront::RegisterWith(grpc::ServerBuilder& builder) {
  for (const auto& [name, method] : methods_.all()) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(name, '/');
    std::unique_ptr<Service>& service = services_[parts.first];
    if (!service) service = std::make_unique<Service>();
    service->Add(*this, *google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(
                            absl::StrCat("browserd.v1.", parts.first, ".", parts.second)));
  }
  for (const auto& [name, service] : services_) builder.RegisterService(service.get());
}

Task<> RpcFront::Serve(Rpc& rpc, const Methods::Method& method) {
  CO_RETURN_IF_ERROR(CheckAccess(rpc.caller, method.access));
  if (!method.access.counts_itself) CO_RETURN_IF_ERROR(rpc.Count());
  in_hand_.insert(&rpc);
  const absl::Cleanup forget = [&] { in_hand_.erase(&rpc); };
  const std::string& replica = rpc.caller.link_replica;
  const bool is_elsewhere = !replica.empty() && fleet_.shared() && replica != fleet_.self() && rpc.hops == 0;
  const Subscription to_leaving = method.access.endless ? rpc.call.CancelWith(endless_) : nullptr;
  co_return co_await (is_elsewhere ? fleet_.Relay(rpc, replica, nullptr) : method.handle(rpc));
}

void RpcFront::Review() {
  for (const Rpc* rpc : std::set(in_hand_)) {
    if (absl::Status ended = gate_.Check(rpc->caller); !ended.ok()) rpc->call.Cancel(std::move(ended));
  }
}

void RpcFront::EndEndlessCalls() { endless_.Cancel(Error(code::kShuttingDown, "the server is shutting down")); }

}  // namespace browserd
