#pragma once

#include <grpcpp/health_check_service_interface.h>

#include <atomic>

#include "engine/engine.h"

namespace browserd {

// Whether the server is alive and ready, for gRPC's health service and the HTTP probes. Thread-safe.
class Health {
 public:
  explicit Health(Engine& engine) : engine_(engine) {}

  // On the loop's thread: finds out once whether a browser can start, then keeps that and the load's gauges current.
  Task<> Start();
  // Fails readiness for good.
  void Leave() { leaving_ = true; }

  // The engine's loop is still turning.
  bool alive() const;
  bool ready() const { return launches_ && !leaving_ && alive(); }
  void Publish(grpc::HealthCheckServiceInterface& service) const;

 private:
  Job Probe();
  Job KeepProbing(Call life);
  Job KeepBeating(Call life);

  Engine& engine_;
  std::atomic<bool> launches_ = false;
  std::atomic<bool> leaving_ = false;
  std::atomic<Instant> beat_at_ = std::chrono::steady_clock::now();
};

}  // namespace browserd
