#pragma once

#include <absl/status/status.h>

#include <string>

#include "browserd/v1/config.pb.h"
#include "policy/json.h"

namespace browserd::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kFailedWork = 1;
inline constexpr int kWrongCall = 2;

// The flags of `connect`.
struct DesktopFlags {
  std::string attach;
  std::string chromium;
  std::string profile;
  bool headless = false;
  bool no_sandbox = false;
  std::vector<std::string> allow_private_hosts;
};

// What the command line asked for.
struct Invocation {
  std::string config_path;
  v1::Config config_flags;
  // Empty to start a server in this process.
  std::string server;
  bool tls = false;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  // What the server's log rows say that the call came through.
  std::string channel;
  bool json = false;
  // The subcommand's request, as JSON.
  Json request = Json::object();
  // The file that the subcommand reads or writes.
  std::string path;
  // The parts of a run's request that are not plain flags.
  std::string schema_path;
  std::vector<std::string> variables;
  std::vector<std::string> variable_hosts;
  DesktopFlags desktop;
};

// The subcommands. Each returns the exit status.
int Serve(const Invocation& invocation);
int Read(const Invocation& invocation);
int RunTask(const Invocation& invocation);
int Command(const Invocation& invocation);
int Mcp(const Invocation& invocation);
int Connect(const Invocation& invocation);
int ListBrowsers(const Invocation& invocation);
int PutBrowser(const Invocation& invocation);
int DeleteBrowser(const Invocation& invocation);
int ListSessions(const Invocation& invocation);
int CloseSession(const Invocation& invocation);
int ListLogs(const Invocation& invocation);
int SaveScreenshot(const Invocation& invocation);
int CreateToken(const Invocation& invocation);
int EraseUser(const Invocation& invocation);
int ListCredentials(const Invocation& invocation);
int PutCredential(const Invocation& invocation);
int DeleteCredential(const Invocation& invocation);
int ListStates(const Invocation& invocation);
int ImportState(const Invocation& invocation);
int ExportState(const Invocation& invocation);
int DeleteState(const Invocation& invocation);

}  // namespace browserd::cli
