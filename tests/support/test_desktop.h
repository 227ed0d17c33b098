#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/json.h"
#include "tests/support/subprocess.h"

namespace browserd::testing {

class TestClient;

// For a user of the client's agent.
std::string DesktopToken(const TestClient& server, const std::string& user, int seconds = 3600);

// `browserd connect` with a headless Chromium. Unless `flags` name a profile, it has a new one.
class TestDesktop {
 public:
  static std::vector<std::string> LoopbackAllowed() {
    return {"--allow-private-host=127.0.0.1", "--allow-private-host=localhost"};
  }

  // Waits until it is online, or has exited.
  TestDesktop(const std::string& address, const std::string& token, std::vector<std::string> flags = LoopbackAllowed());
  // Expects a clean stop, unless it has exited already.
  ~TestDesktop();

  Subprocess& process() { return process_; }

  // The lines that it has printed of one event.
  std::vector<Json> Said(std::string_view event) const;

 private:
  Subprocess process_;
};

}  // namespace browserd::testing
