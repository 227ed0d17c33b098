#include "server/health.h"

#include "engine/base/log.h"

namespace browserd {

namespace {

constexpr Duration kStallLimit = 30s;

}  // namespace

Task<> Health::Start() {
  engine_.loop().Spawn(KeepBeating(engine_.NewCall()));
  co_await Probe();
  engine_.loop().Spawn(KeepProbing(engine_.NewCall()));
  co_return absl::OkStatus();
}

Job Health::Probe() {
  const absl::Status launch = co_await engine_.sources().pool().TryLaunch();
  if (!launch.ok() && !Is(launch, code::kShuttingDown))
    Log(spdlog::level::warn, "server.not_ready", {{"code", CodeOf(launch)}, {"error", launch.message()}});
  launches_ = launch.ok();
}

Job Health::KeepProbing(Call life) {
  while ((co_await life.Sleep(launches_ ? 60s : 5s)).ok()) co_await Probe();
}

Job Health::KeepBeating(Call life) {
  do {
    beat_at_ = std::chrono::steady_clock::now();
    const Admission& admission = engine_.sessions().admission();
    const Pool& pool = engine_.sources().pool();
    engine_.metrics().SetLoad({admission.capacity() - admission.free(), admission.capacity(), admission.queued(),
                               pool.ready(), pool.processes()});
  } while ((co_await life.Sleep(250ms)).ok());
}

bool Health::alive() const { return std::chrono::steady_clock::now() < beat_at_.load() + kStallLimit; }

void Health::Publish(grpc::HealthCheckServiceInterface& service) const {
  service.SetServingStatus("", ready());
  service.SetServingStatus("browserd.v1.Browser", ready());
  service.SetServingStatus("liveness", alive());
}

}  // namespace browserd
