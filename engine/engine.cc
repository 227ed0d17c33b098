#include "engine/engine.h"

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

PoolOptions PoolOptionsOf(const v1::Config& config) {
  return {.chromium = config.chromium(),
          .sandbox = !config.no_sandbox(),
          .warm_sessions = config.pool().warm_sessions(),
          .recycle_after_sessions = config.pool().recycle_after_sessions(),
          .max_page_bytes = config.pool().max_page_memory_mb() * kMegabyte};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Start(const v1::Config& config) {
  v1::Config complete = config;
  *complete.mutable_pool() = PoolWithDefaults(config);
  RETURN_IF_ERROR(CheckPool(complete.pool()));
  ASSIGN_OR_RETURN(Agents agents, AgentsOf(complete));
  auto engine = std::make_unique<Engine>(complete, std::move(agents));
  ASSIGN_OR_RETURN(const std::unique_ptr<Models> models, Models::From(complete, engine->http_));
  engine->models_ = std::move(*models);
  ASSIGN_OR_RETURN(engine->vault_,
                   Vault::Make(engine->loop_, {.store_url = config.store(), .data_dir = config.data_dir()}));
  engine->sessions_.UseVault(*engine->vault_);
  RETURN_IF_ERROR(engine->sources_.hosted().Configure(complete, ProcessEnvironment));
  return engine;
}

Engine::Engine(const v1::Config& config, Agents agents)
    : life_(loop_),
      pool_(loop_, proxy_, PoolOptionsOf(config)),
      sources_(loop_, pool_, proxy_),
      sessions_(sources_,
                {config.pool().max_sessions(), config.pool().max_queue(), config.pool().queue_timeout_ms() * 1ms}),
      http_(loop_),
      assistant_(models_),
      dispatcher_(sessions_, assistant_, std::move(agents)),
      executor_(life_, dispatcher_, models_),
      running_(loop_.io().get_executor()),
      thread_([this] { loop_.io().run(); }) {}

Engine::~Engine() {
  Refuse();
  // The thread ends when the last task has, which is the reaping of the last Chromium.
  running_.reset();
}

void Engine::WarmUp() {
  loop_.Post([this] {
    for (const Purpose purpose : {Purpose::kRead, Purpose::kCommands})
      pool_.KeepWarm(std::string(kDefaultAgent), purpose);
  });
}

void Engine::Refuse() {
  loop_.Post([this] {
    const absl::Status why = Error(code::kShuttingDown, "the server is shutting down");
    life_.Cancel(why);
    pool_.Stop();
    http_.Stop();
    sessions_.CloseAll("shutdown", why);
    loop_.Spawn(StopStore());
  });
}

Job Engine::StopStore() {
  co_await sessions_.persistence().AwaitLastSaves(loop_);
  if (vault_) vault_->Stop();
}

}  // namespace browserd
