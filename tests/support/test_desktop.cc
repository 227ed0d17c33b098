#include "tests/support/test_desktop.h"

#include <absl/strings/str_split.h>

#include <csignal>

#include "tests/support/files.h"
#include "tests/support/test_server.h"

namespace browserd::testing {

namespace {

std::vector<std::string> CommandLine(const std::string& address, std::vector<std::string> flags) {
  const auto names_profile = [](const std::string& flag) { return flag.starts_with("--profile"); };
  if (std::ranges::none_of(flags, names_profile)) flags.push_back("--profile=" + ScratchPath("profile"));
  flags.insert(flags.begin(), {kBrowserd, "connect", "--server", address, "--json", "--headless"});
  return flags;
}

}  // namespace

std::string DesktopToken(const TestClient& server, const std::string& user, int seconds) {
  const Json made = server.Ask("Management/CreateToken", {{"user", user}, {"desktop", true}, {"ttlSeconds", seconds}});
  EXPECT_TRUE(made.contains("token")) << made;
  return StringAt(made, "token");
}

TestDesktop::TestDesktop(const std::string& address, const std::string& token, std::vector<std::string> flags)
    : process_(CommandLine(address, std::move(flags)), {"BROWSERD_API_KEY=" + token}) {
  EXPECT_TRUE(Eventually([&] { return !process_.running() || !Said("online").empty(); }))
      << process_.out() << process_.err();
}

TestDesktop::~TestDesktop() {
  if (!process_.running()) return;
  process_.Signal(SIGCONT);
  process_.Signal(SIGTERM);
  if (!Eventually([&] { return !process_.running(); })) process_.Signal(SIGKILL);
  EXPECT_EQ(process_.Wait(), 0) << process_.err();
}

std::vector<Json> TestDesktop::Said(std::string_view event) const {
  std::vector<Json> lines;
  const std::string out = process_.out();
  for (const std::string_view text : absl::StrSplit(out, '\n')) {
    if (Json line = Json::parse(text, nullptr, false); StringAt(line, "event") == event)
      lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace browserd::testing
