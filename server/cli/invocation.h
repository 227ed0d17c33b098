#pragma once

#include <absl/status/status.h>

#include <string>

#include "browserd/v1/config.pb.h"
#include "policy/json.h"

namespace browserd::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kFailedWork = 1;
inline constexpr int kWrongCall = 2;

// What the command line asked for.
struct Invocation {
  std::string config_path;
  v1::Config config_flags;
  // Empty to start a server in this process.
  std::string server;
  bool json = false;
  // The subcommand's request, as JSON.
  Json request = Json::object();
  // The parts of a run's request that are not plain flags.
  std::string schema_path;
  std::vector<std::string> variables;
  std::vector<std::string> variable_hosts;
};

// The subcommands. Each returns the exit status.
int Serve(const Invocation& invocation);
int Read(const Invocation& invocation);
int RunTask(const Invocation& invocation);
int Command(const Invocation& invocation);

}  // namespace browserd::cli
