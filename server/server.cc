#include "server/server.h"

#include <absl/synchronization/notification.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>

#include "engine/base/log.h"
#include "engine/browser/download_catcher.h"
#include "server/fleet.h"
#include "server/http_front.h"
#include "server/listening.h"
#include "server/reloader.h"
#include "server/rpc_front.h"

namespace browserd {

namespace {

// A balancer goes on sending calls for a moment after readiness has failed.
constexpr Duration kLinger = 3s;

Methods AllMethods() {
  Methods methods;
  AddBrowserMethods(methods);
  AddDesktopMethods(methods);
  AddLoginsMethods(methods);
  AddManagementMethods(methods);
  AddLiveMethods(methods);
  return methods;
}

Task<> RunNow(std::function<absl::Status()> work) { co_return work(); }

absl::Status OnLoop(Engine& engine, const std::function<absl::Status()>& work) {
  return engine.Await([&] { return RunNow(work); });
}

Job KeepTrying(Call life, Gate& gate) {
  while ((co_await life.Sleep(1s)).ok() && !(co_await gate.LoadWithdrawals(life.Within(5s))).ok()) continue;
}

// A store that is down may come back. One of another key or a newer format will not, and is left untouched.
Task<> JoinFleet(Engine& engine, Fleet& fleet, Gate& gate, std::string address) {
  const Call call = engine.NewCall().Within(5s);
  const absl::Status opened = co_await gate.LoadWithdrawals(call);
  if (ReasonOf(opened) == "wrong_key" || ReasonOf(opened) == "newer_format") co_return opened;
  if (!opened.ok()) {
    Log(spdlog::level::warn, "store.unavailable", {{"error", opened.message()}});
    engine.loop().Spawn(KeepTrying(engine.NewCall(), gate));
  }
  std::ignore = co_await fleet.Join(call, std::move(address));
  co_return absl::OkStatus();
}

Task<> AwaitLastSession(Engine& engine, Duration linger, Duration grace) {
  const Call call = engine.NewCall().Within(grace);
  CO_RETURN_IF_ERROR(co_await call.Sleep(linger));
  const Admission& admission = engine.sessions().admission();
  while (admission.free() < admission.capacity()) CO_RETURN_IF_ERROR(co_await call.Sleep(20ms));
  co_return absl::OkStatus();
}

Job RefuseAfter(Engine& engine, Duration wait) {
  if ((co_await engine.NewCall().Sleep(wait)).ok()) engine.Refuse();
}

}  // namespace

struct Server::Parts {
  Parts(Setup first, std::unique_ptr<Engine> started)
      : setup(std::move(first)),
        engine(std::move(started)),
        gate(engine->vault()),
        fleet(*engine),
        health(*engine),
        front(AllMethods(), *engine, fleet, gate, public_url) {}

  Setup setup;
  std::unique_ptr<Engine> engine;
  std::string public_url;
  Gate gate;
  Fleet fleet;
  Health health;
  RpcFront front;
  ServerTls tls;
  std::unique_ptr<HttpFront> http;
  std::unique_ptr<grpc::Server> grpc;

  std::mutex mutex;
  std::optional<Reloader> reloader;
  absl::Notification stopping;
  std::jthread ticker;
};

Server::Server() = default;

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const v1::Config& config, Mode mode) {
  ASSIGN_OR_RETURN(Setup setup, Setup::Load(config));
  ASSIGN_OR_RETURN(const Addresses addresses, mode == Mode::kListening ? Addresses::From(setup) : Addresses());
  ASSIGN_OR_RETURN(std::unique_ptr<Engine> engine, Engine::Start(config));
  auto server = std::make_unique<Server>();
  Parts& parts = *(server->parts_ = std::make_unique<Parts>(std::move(setup), std::move(engine)));
  parts.gate.UseKeys(parts.setup);
  parts.fleet.UseTls(parts.setup);

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  parts.front.RegisterWith(builder);
  // A whole upload may come in one message.
  builder.SetMaxReceiveMessageSize(kMaxFileBytes + (1 << 20));
  if (mode == Mode::kListening) {
    RETURN_IF_ERROR(server->Listen(addresses, builder));
  } else {
    parts.grpc = builder.BuildAndStart();
    // A plain read needs no store, so it does not wait for one.
    const bool needs_store = parts.setup.needs_keys() || parts.fleet.shared();
    RETURN_IF_ERROR(parts.engine->Await([&] {
      return needs_store ? JoinFleet(*parts.engine, parts.fleet, parts.gate, "")
                         : parts.fleet.Join(parts.engine->NewCall(), "");
    }));
  }
  parts.ticker = std::jthread([self = server.get()] {
    while (!self->parts_->stopping.WaitForNotificationWithTimeout(absl::Milliseconds(400))) self->Tick();
  });
  return server;
}

absl::Status Server::Listen(Addresses bound, grpc::ServerBuilder& builder) {
  Parts& parts = *parts_;
  Engine& engine = *parts.engine;
  const v1::Config& config = parts.setup.config;
  RETURN_IF_ERROR(TuneConnections(config, builder));
  parts.http = std::make_unique<HttpFront>(parts.gate, parts.health, engine.metrics());
  const absl::StatusOr<uint16_t> http_port = parts.http->Listen(bound.http, parts.setup.tls);
  if (!http_port.ok())
    return WithContext(http_port.status(), Is(http_port.status(), code::kInvalid) ? "tls" : "httpListen");
  bound.http.port = *http_port;
  ASSIGN_OR_RETURN(parts.public_url, PublicUrl(config, bound.http));

  ASSIGN_OR_RETURN(const auto credentials, parts.tls.Credentials(parts.setup.tls));
  int port = 0;
  builder.AddListeningPort(bound.grpc.ToString(), credentials, &port);
  engine.proxy().ProtectPort(bound.grpc.port);
  engine.proxy().ProtectPort(bound.http.port);

  RETURN_IF_ERROR(engine.Await([&] { return parts.health.Start(); }));
  parts.grpc = builder.BuildAndStart();
  if (!parts.grpc)
    return Error(code::kEngineUnavailable, absl::StrCat("cannot listen on ", config.listen(), "; is the port in use?"));
  parts.grpc->GetHealthCheckService()->SetServingStatus("", false);
  bound.grpc.port = port;
  engine.proxy().ProtectPort(bound.grpc.port);
  ASSIGN_OR_RETURN(const std::string advertised, AdvertisedAddress(config, bound.grpc));
  RETURN_IF_ERROR(engine.Await([&] { return JoinFleet(engine, parts.fleet, parts.gate, advertised); }));
  parts.health.Publish(*parts.grpc->GetHealthCheckService());

  grpc::ChannelArguments unlimited;
  unlimited.SetMaxReceiveMessageSize(-1);
  parts.http->Serve(InProcessChannel(unlimited), parts.public_url);
  address_ = bound.grpc.ToString();
  http_address_ = bound.http.ToString();
  engine.WarmUp();
  return absl::OkStatus();
}

void Server::Follow(const std::string& config_path, const v1::Config& flags) {
  const std::scoped_lock lock(parts_->mutex);
  parts_->reloader.emplace(parts_->setup, config_path, flags, [this](const Setup& setup) { return Apply(setup); });
}

void Server::Tick() {
  Parts& parts = *parts_;
  const std::scoped_lock lock(parts.mutex);
  if (parts.http) parts.health.Publish(*parts.grpc->GetHealthCheckService());
  if (parts.reloader) parts.reloader->Poll();
  parts.engine->loop().Post([&parts] { parts.front.Review(); });
}

absl::Status Server::Apply(const Setup& setup) {
  Parts& parts = *parts_;
  // Its last agent cannot be taken from a server that others can reach.
  RETURN_IF_ERROR(Addresses::From(setup));
  RETURN_IF_ERROR(AgentsOf(setup.config));
  if (setup.tls) {
    RETURN_IF_ERROR(parts.http->UseTls(*setup.tls));
    RETURN_IF_ERROR(parts.tls.Use(*setup.tls));
  }
  return OnLoop(*parts.engine, [&] {
    RETURN_IF_ERROR(parts.engine->Reconfigure(setup.config));
    parts.gate.UseKeys(setup);
    parts.fleet.UseTls(setup);
    return absl::OkStatus();
  });
}

void Server::Drain() {
  Parts& parts = *parts_;
  Engine& engine = *parts.engine;
  const v1::Config& config = parts.setup.config;
  const Duration grace = (config.has_shutdown_grace_seconds() ? config.shutdown_grace_seconds() : 20) * 1s;
  const Instant end = std::chrono::steady_clock::now() + grace;
  parts.health.Leave();
  parts.health.Publish(*parts.grpc->GetHealthCheckService());
  engine.loop().Post([&parts] { parts.fleet.BeginLeaving(); });
  std::ignore =
      engine.Await([&] { return AwaitLastSession(engine, parts.fleet.shared() ? kLinger : Duration(), grace); });

  // Calls that are being passed to other replicas get what is left of the grace period. A server on its own has none.
  const Duration left =
      parts.fleet.shared() ? std::max(end - std::chrono::steady_clock::now(), Duration()) : Duration();
  engine.loop().Post([&parts, &engine, left] {
    parts.front.EndEndlessCalls();
    engine.loop().Spawn(RefuseAfter(engine, left));
  });
  parts.grpc->Shutdown(std::chrono::system_clock::now() + left + 2s);
}

void Server::CutShort() { parts_->engine->Refuse(); }

Server::~Server() {
  if (!parts_) return;
  Parts& parts = *parts_;
  parts.stopping.Notify();
  if (parts.ticker.joinable()) parts.ticker.join();
  parts.engine->Refuse();
  if (parts.grpc) {
    parts.grpc->GetHealthCheckService()->Shutdown();
    parts.grpc->Shutdown(std::chrono::system_clock::now() + 2s);
  }
  parts.http.reset();
  parts.grpc.reset();
  // Before the parts that its last tasks use.
  parts.engine.reset();
}

std::shared_ptr<grpc::Channel> Server::InProcessChannel(const grpc::ChannelArguments& arguments) const {
  return parts_->grpc->InProcessChannel(arguments);
}

}  // namespace browserd
