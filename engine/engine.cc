#include "engine/engine.h"

#include <future>

#include "engine/browser/authorities.h"
#include "engine/browser/machine.h"
#include "policy/limits.h"

namespace browserd {
namespace {

absl::Status CheckPool(const v1::PoolConfig& pool) {
  constexpr int kMost = 1'000'000;
  RETURN_IF_ERROR(CheckRange(pool.max_sessions(), 1, kMost, "pool.maxSessions"));
  RETURN_IF_ERROR(CheckRange(pool.max_queue(), 0, kMost, "pool.maxQueue"));
  RETURN_IF_ERROR(CheckRange(pool.queue_timeout_ms(), 0, kMost, "pool.queueTimeoutMs"));
  RETURN_IF_ERROR(CheckRange(pool.warm_sessions(), 0, 100, "pool.warmSessions"));
  RETURN_IF_ERROR(CheckRange(pool.recycle_after_sessions(), 1, kMost, "pool.recycleAfterSessions"));
  return CheckRange(pool.max_page_memory_mb(), 64, kMost, "pool.maxPageMemoryMb");
}

v1::PoolConfig PoolWithDefaults(const v1::Config& config) {
  v1::PoolConfig pool;
  pool.set_max_sessions(static_cast<int>(std::max<int64_t>(2, (MemoryLimit() / kMegabyte - 500) / 150)));
  pool.set_max_queue(256);
  pool.set_queue_timeout_ms(10'000);
  pool.set_warm_sessions(2);
  pool.set_recycle_after_sessions(1000);
  pool.set_max_page_memory_mb(1024);
  pool.MergeFrom(config.pool());
  return pool;
}

absl::Status CheckLimits(const v1::Config& config) {
  if (config.logs().has_retention_hours())
    RETURN_IF_ERROR(CheckRange(config.logs().retention_hours(), 1, 2160, "logs.retentionHours"));
  RETURN_IF_ERROR(CheckRange(config.logs().max_rows(), 0, 100'000'000, "logs.maxRows"));
  RETURN_IF_ERROR(CheckRange(config.logs().max_screenshot_mb(), 0, 1'000'000, "logs.maxScreenshotMb"));
  if (config.has_max_loads_per_host())
    RETURN_IF_ERROR(CheckRange(config.max_loads_per_host(), 1, 10'000, "maxLoadsPerHost"));
  return CheckPool(config.pool());
}

JournalLimits JournalLimitsOf(const v1::LogConfig& logs) {
  JournalLimits limits;
  if (logs.has_retention_hours()) limits.retention = std::chrono::hours(logs.retention_hours());
  if (logs.has_max_rows()) limits.rows = logs.max_rows();
  if (logs.has_max_screenshot_mb()) limits.screenshot_mb = logs.max_screenshot_mb();
  return limits;
}

Job Report(std::function<Task<>()> task, std::promise<absl::Status> outcome) {
  outcome.set_value(co_await Guard(task()));
}

PoolOptions PoolOptionsOf(const v1::Config& config, HomeFiles home) {
  return {.chromium = config.chromium(),
          .sandbox = !config.no_sandbox(),
          .warm_sessions = config.pool().warm_sessions(),
          .recycle_after_sessions = config.pool().recycle_after_sessions(),
          .max_page_bytes = config.pool().max_page_memory_mb() * kMegabyte,
          .home = std::move(home)};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Start(const v1::Config& config) {
  v1::Config complete = config;
  *complete.mutable_pool() = PoolWithDefaults(config);
  RETURN_IF_ERROR(CheckLimits(complete));
  absl::StatusOr<HomeFiles> home = TrustAuthorities(config.page_ca_file());
  if (!home.ok()) return WithContext(home.status(), "pageCaFile");
  auto loop = std::make_unique<Loop>();
  ASSIGN_OR_RETURN(std::unique_ptr<Vault> vault,
                   Vault::Make(*loop, {config.store(), config.data_dir(), JournalLimitsOf(config.logs()).retention}));
  auto engine = std::make_unique<Engine>(complete, std::move(loop), std::move(vault), *std::move(home));
  ASSIGN_OR_RETURN(const std::unique_ptr<Models> models, Models::From(complete, engine->http_));
  engine->models_ = std::move(*models);
  RETURN_IF_ERROR(engine->sources_.hosted().Configure(complete, ProcessEnvironment));
  engine->sources_.UseDesktops(engine->desktops_);
  engine->vault_->UseAgents(engine->tenants_.all());
  RETURN_IF_ERROR(engine->Reconfigure(complete));
  engine->thread_ = std::jthread([&io = engine->loop_.io()] { io.run(); });
  return engine;
}

Engine::Engine(const v1::Config& config, std::unique_ptr<Loop> loop, std::unique_ptr<Vault> vault, HomeFiles home)
    : own_loop_(std::move(loop)),
      loop_(*own_loop_),
      life_(loop_),
      vault_(std::move(vault)),
      leases_(loop_, *vault_),
      journal_(loop_, *vault_, metrics_, JournalLimitsOf(config.logs())),
      tenants_(loop_, {}),
      browsers_(tenants_, *vault_),
      spending_(tenants_, *vault_),
      pool_(loop_, proxy_, PoolOptionsOf(config, std::move(home))),
      sources_(loop_, pool_, proxy_),
      sessions_(sources_, *vault_, leases_,
                {config.pool().max_sessions(), config.pool().max_queue(), config.pool().queue_timeout_ms() * 1ms},
                config.max_loads_per_host()),
      http_(loop_),
      agent_models_(models_, tenants_, spending_, metrics_),
      assistant_(agent_models_),
      dispatcher_(loop_, sessions_, assistant_, tenants_, browsers_, journal_),
      executor_(life_, dispatcher_, agent_models_, *vault_, leases_),
      running_(loop_.io().get_executor()) {}

Engine::~Engine() {
  Refuse();
  loop_.Post([this] { loop_.Spawn(Finish()); });
  // The loop ends when the last task has, which is the reaping of the last Chromium.
  running_.reset();
  if (!thread_.joinable()) loop_.io().run();
}

// What closing the sessions left to be stored goes before the store does.
Job Engine::Finish() {
  co_await sessions_.persistence().AwaitLastSaves(loop_);
  co_await journal_.Stop();
  std::ignore = co_await leases_.Leave(Call(loop_, 2s));
  vault_->Stop();
}

absl::Status Engine::Await(std::function<Task<>()> task) {
  std::promise<absl::Status> outcome;
  std::future<absl::Status> awaited = outcome.get_future();
  loop_.Spawn(Report(std::move(task), std::move(outcome)));
  return awaited.get();
}

absl::Status Engine::Reconfigure(const v1::Config& config) {
  ASSIGN_OR_RETURN(Agents agents, AgentsOf(config));
  sessions_.admission().ShareAmong(static_cast<int>(agents.size()));
  journal_.ShareAmong(static_cast<int>(agents.size()));
  pool_.ShareProcessor(agents.size() > 1);
  for (const auto& session : sessions_.All()) {
    if (!agents.contains(session->spec().owner.agent))
      session->Close("agent_removed", Error(code::kSessionLost, "the agent was removed", "closed"));
  }
  tenants_.Replace(std::move(agents));
  return absl::OkStatus();
}

void Engine::WarmUp() {
  loop_.Post([this] {
    if (tenants_.all().size() > 1) return;
    for (const Purpose purpose : {Purpose::kRead, Purpose::kCommands})
      pool_.KeepWarm(tenants_.all().begin()->first, purpose);
  });
}

void Engine::Refuse() {
  loop_.Post([this] {
    const absl::Status why = Error(code::kShuttingDown, "the server is shutting down");
    life_.Cancel(why);
    pool_.Stop();
    http_.Stop();
    sessions_.CloseAll("shutdown", why);
  });
}

}  // namespace browserd
