#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <openssl/crypto.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include "server/cli/arguments.h"
#include "server/cli/signals.h"

int main(int argc, char** argv) {
  browserd::cli::BlockStopSignals();
  // gRPC's own log lines are not JSON, and each failure that matters is reported by us.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  // gRPC's threads can outlive OpenSSL's clean-up at exit.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  // Every proxied connection takes two descriptors, and the usual soft limit is 1024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::min<rlim_t>(files.rlim_max, 65536);
    setrlimit(RLIMIT_NOFILE, &files);
  }
  const int status = browserd::cli::Run(argc, argv);
  spdlog::shutdown();
  return status;
}
