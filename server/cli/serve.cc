#include <csignal>

#include "engine/base/log.h"
#include "server/cli/invocation.h"
#include "server/cli/output.h"
#include "server/cli/signals.h"
#include "server/config.h"
#include "server/server.h"

namespace browserd::cli {

int Serve(const Invocation& invocation) {
  const absl::StatusOr<v1::Config> config = LoadConfig(invocation.config_path, invocation.config_flags);
  if (!config.ok()) return Fail(config.status(), false);
  StartLogging(spdlog::level::info);
  absl::StatusOr<std::unique_ptr<Server>> server = Server::Start(*config, Server::Mode::kListening);
  if (!server.ok()) return Fail(server.status(), false);
  (*server)->Follow(invocation.config_path, invocation.config_flags);
  Log(spdlog::level::info, "server.listening",
      {{"address", (*server)->address()}, {"httpAddress", (*server)->http_address()}});
  if (AwaitStopSignal() == SIGTERM) {
    Log(spdlog::level::info, "server.draining");
    const StopListener impatient([&] { (*server)->CutShort(); });
    (*server)->Drain();
  }
  server->reset();
  Log(spdlog::level::info, "server.stopped");
  return kSuccess;
}

}  // namespace browserd::cli
