#include "tests/support/valkey.h"

#include <absl/log/check.h>
#include <absl/strings/str_cat.h>

#include <atomic>
#include <csignal>

#include "tests/support/files.h"

namespace browserd::testing {
namespace {

// A test has a network to itself. Below the ports that the kernel hands out, nothing can take this during a restart.
uint16_t NextPort() {
  static std::atomic<uint16_t> port = 16379;
  return port++;
}

}  // namespace

// The `servers` environment lies beside the one that Bazel builds with.
std::string ServerProgram(std::string_view name) {
  return (std::filesystem::canonical("../conda/bin/openssl") / "../../../servers/bin" / name).lexically_normal();
}

Valkey::Valkey(Options options) : options_(std::move(options)), port_(NextPort()), folder_(ScratchPath("valkey")) {
  std::filesystem::create_directory(folder_);
  Restart();
}

std::string Valkey::url() const {
  return absl::StrCat(options_.certificate.empty() ? "redis" : "rediss", "://127.0.0.1:", port_);
}

void Valkey::Restart() {
  Stop();
  std::vector<std::string> command = {ServerProgram("valkey-server"),
                                      "--bind",
                                      "127.0.0.1",
                                      "--dir",
                                      folder_,
                                      "--save",
                                      "",
                                      "--rdbcompression",
                                      "no",
                                      "--requirepass",
                                      options_.password};
  if (options_.certificate.empty()) {
    command.insert(command.end(), {"--port", absl::StrCat(port_)});
  } else {
    command.insert(command.end(), {"--port", "0", "--tls-port", absl::StrCat(port_), "--tls-auth-clients", "no",
                                   "--tls-cert-file", options_.certificate, "--tls-key-file", options_.certificate});
  }
  Subprocess& process = process_.emplace(command);
  const auto ready = [&] { return process.out().contains("Ready to accept connections"); };
  Eventually([&] { return ready() || !process.running(); });
  CHECK(ready()) << "Valkey did not start; tools/test installs it.\n" << process.out() << process.err();
}

void Valkey::Freeze() const {
  if (process_) process_->Signal(SIGSTOP);
}

void Valkey::Thaw() const {
  if (process_) process_->Signal(SIGCONT);
}

std::string Valkey::Run(const std::vector<std::string>& command) const {
  std::vector<std::string> line = {ServerProgram("valkey-cli"), "-p", absl::StrCat(port_), "--no-auth-warning"};
  if (!options_.password.empty()) line.insert(line.end(), {"--pass", options_.password});
  if (!options_.certificate.empty()) line.insert(line.end(), {"--tls", "--cacert", options_.certificate});
  line.insert(line.end(), command.begin(), command.end());
  const Finished finished = RunProgram(line);
  return finished.out + finished.err;
}

std::string Valkey::Save() const {
  CHECK_EQ(Run({"SAVE"}), "OK\n");
  return Contents(folder_ + "/dump.rdb");
}

}  // namespace browserd::testing
