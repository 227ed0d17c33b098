#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "browserd/v1/config.pb.h"
#include "engine/agent/executor.h"
#include "engine/agent/model_assistant.h"
#include "engine/store/vault.h"

namespace browserd {

// The whole engine on its own thread. Its methods may be called from any other.
class Engine {
 public:
  // Fails with `invalid_argument`, naming the place in the configuration.
  static absl::StatusOr<std::unique_ptr<Engine>> Start(const v1::Config& config);

  Engine(const v1::Config& config, Agents agents);
  // Stops, if that has not been done.
  ~Engine();

  // Has contexts ready before the first call.
  void WarmUp();

  // Fails the work in hand with `BROWSER_UNAVAILABLE`, and all that comes later.
  void Refuse();

  // A call that ends when the engine refuses work. Use on the loop's thread.
  Call NewCall() const { return life_.Branch(); }

  Loop& loop() { return loop_; }
  Proxy& proxy() { return proxy_; }
  // Use on the loop's thread.
  Dispatcher& dispatcher() { return dispatcher_; }
  Executor& executor() { return executor_; }

 private:
  Job StopStore();

  Loop loop_;
  Call life_;
  Proxy proxy_;
  std::unique_ptr<Vault> vault_;
  Pool pool_;
  Sources sources_;
  SessionManager sessions_;
  HttpClient http_;
  Models models_;
  ModelAssistant assistant_;
  Dispatcher dispatcher_;
  Executor executor_;
  asio::executor_work_guard<asio::io_context::executor_type> running_;
  std::jthread thread_;
};

}  // namespace browserd
