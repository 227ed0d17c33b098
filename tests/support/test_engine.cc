#include "tests/support/test_engine.h"

#include <absl/log/check.h>
#include <re2/re2.h>

#include <cstdlib>

#include "tests/support/files.h"
#include "tests/support/subprocess.h"

namespace browserd::testing {
namespace {

// The address of a Chromium that is started as an operator would start one, and lasts as long as the test program.
std::string SeparateChromium() {
  static const Subprocess kChromium({"chromium-headless-shell", "--remote-debugging-port=0", "--site-per-process",
                                     "--hide-scrollbars", "--user-data-dir=" + ScratchPath("profile"), "about:blank"});
  std::string address;
  CHECK(Eventually([&] { return RE2::PartialMatch(kChromium.err(), "listening on ws://([^/]+)/", &address); }))
      << kChromium.err();
  return address;
}

}  // namespace

std::string TestEngine() {
  const char* name =
      std::getenv("BROWSERD_TEST_ENGINE");  // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
  return name == nullptr ? "cloud" : name;
}

void UseTestEngine(Json& config) {
  if (TestEngine() != "cdp") return;
  const Json settings = {{"engine", "cdp"}, {"cdpUrl", "http://" + SeparateChromium()}};
  if (config.contains("browsers")) {
    for (Json& browser : config["browsers"]) browser.update(settings);
  }
  if (config.contains("browser") || !config.contains("browsers")) config["browser"].update(settings);
}

std::string TestUser() { return TestEngine() == "desktop" ? "person" : ""; }

}  // namespace browserd::testing
