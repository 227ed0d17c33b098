#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "browserd/v1/config.pb.h"
#include "engine/agent/executor.h"
#include "engine/agent/model_assistant.h"
#include "engine/desktop/registry.h"
#include "engine/store/vault.h"

namespace browserd {

// The whole engine on its own thread. Its methods may be called from any other.
class Engine {
 public:
  // Fails with `invalid_argument`, naming the place in the configuration.
  static absl::StatusOr<std::unique_ptr<Engine>> Start(const v1::Config& config);

  Engine(const v1::Config& config, std::unique_ptr<Loop> loop, std::unique_ptr<Vault> vault, HomeFiles home);
  // Stops, if that has not been done.
  ~Engine();

  // Runs a task on the loop, and waits for it.
  absl::Status Await(std::function<Task<>()> task);

  // Takes the agents and browsers of a changed configuration, or fails and changes nothing. Use on the loop's thread.
  absl::Status Reconfigure(const v1::Config& config);

  // Has contexts ready before the first call, if there is just one agent to have them for.
  void WarmUp();

  // Fails the work in hand with `BROWSER_UNAVAILABLE`, and all that comes later.
  void Refuse();

  // A call that ends when the engine refuses work. Use on the loop's thread.
  Call NewCall() const { return life_.Branch(); }

  Loop& loop() { return loop_; }
  Proxy& proxy() { return proxy_; }
  Metrics& metrics() { return metrics_; }
  const Sealer& sealer() const { return vault_->sealer(); }
  // Use on the loop's thread.
  Dispatcher& dispatcher() { return dispatcher_; }
  Executor& executor() { return executor_; }
  SessionManager& sessions() { return sessions_; }
  Sources& sources() { return sources_; }
  DesktopRegistry& desktops() { return desktops_; }
  Tenants& tenants() { return tenants_; }
  NamedBrowsers& browsers() { return browsers_; }
  Vault& vault() { return *vault_; }
  Leases& leases() { return leases_; }
  Journal& journal() { return journal_; }

 private:
  Job Finish();

  std::unique_ptr<Loop> own_loop_;
  Loop& loop_;
  Call life_;
  std::unique_ptr<Vault> vault_;
  Leases leases_;
  Metrics metrics_;
  Journal journal_;
  Tenants tenants_;
  NamedBrowsers browsers_;
  Spending spending_;
  Proxy proxy_;
  Pool pool_;
  DesktopRegistry desktops_;
  Sources sources_;
  SessionManager sessions_;
  HttpClient http_;
  Models models_;
  AgentModels agent_models_;
  ModelAssistant assistant_;
  Dispatcher dispatcher_;
  Executor executor_;
  asio::executor_work_guard<asio::io_context::executor_type> running_;
  std::jthread thread_;
};

}  // namespace browserd
