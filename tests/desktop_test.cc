// A real `browserd connect` in front of a real server.
#include <absl/strings/str_cat.h>

#include <csignal>

#include "tests/support/cable.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"
#include "tests/support/name_server.h"
#include "tests/support/test_desktop.h"
#include "tests/support/test_stream.h"
#include "tests/support/valkey.h"

namespace browserd::testing {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;

constexpr const char* kOnDesktop = R"({"engine": "desktop", "code": null})";
constexpr const char* kOnCloud = R"({"engine": "cloud", "code": null})";

Json Ana() { return {{"user", "ana"}}; }

class DesktopTest : public ::testing::Test {
 protected:
  DesktopTest() {
    site.Add("/login", {.body = "welcome", .headers = {{"Set-Cookie", "id=ana; Max-Age=3600; HttpOnly"}}});
    site.Handle("/me", [](const HttpRequest& request) {
      return HttpReply{.body = request.headers.contains("cookie") ? request.headers.at("cookie") : "nobody"};
    });
  }

  Site site;
};

TEST_F(DesktopTest, OnlyItsOwnersCallsGetItsLoginsWhichLast) {
  const Json agents = Json::parse(R"([
      {"name": "shop", "apiKeyEnv": "SHOP", "browsers": [{"name": "default"}, {"name": "pool", "engine": "cloud"}]},
      {"name": "other", "apiKeyEnv": "OTHER", "browser": {}}])");
  const std::string shop(32, 's');
  const std::string other(32, 'o');
  TestServer host(Json{{"agents", agents}}, {"SHOP=" + shop, "OTHER=" + other});
  const TestClient server = host.As(shop);
  const std::string token = DesktopToken(server, "ana");
  std::vector<std::string> flags = TestDesktop::LoopbackAllowed();
  flags.push_back("--profile=" + ScratchPath("profile"));
  {
    const TestDesktop desktop(server.address(), token, flags);
    EXPECT_THAT(desktop.Said("online"), Contains(Has(R"({"agent": "shop", "user": "ana"})")));
    EXPECT_THAT(server.ReadUrl(site.Url("/login?token=hush"), Ana()), Has(kOnDesktop));
    EXPECT_THAT(desktop.Said("opened"), Contains(Text("url", site.Url("/login?token=[redacted]"))));
    EXPECT_THAT(server.ReadUrl(site.Url("/me"), Ana()), Text("content", "id=ana"));

    const auto elsewhere = AllOf(Has(kOnCloud), Text("content", "nobody"));
    EXPECT_THAT(server.ReadUrl(site.Url("/me")), elsewhere);
    EXPECT_THAT(server.ReadUrl(site.Url("/me"), {{"user", "bob"}}), elsewhere);
    EXPECT_THAT(server.ReadUrl(site.Url("/me"), {{"user", "ana"}, {"browser", "pool"}}), elsewhere);
    EXPECT_THAT(server.As(other).ReadUrl(site.Url("/me"), Ana()), elsewhere);
    EXPECT_THAT(server.As(token).ReadUrl(site.Url("/me"), Ana()), FailsWith("permission_denied"));
  }
  EXPECT_THAT(server.ReadUrl(site.Url("/me"), Ana()), Has(kOnCloud));
  const TestDesktop again(server.address(), token, flags);
  EXPECT_THAT(server.ReadUrl(site.Url("/me"), Ana()), AllOf(Has(kOnDesktop), Text("content", "id=ana")));
  EXPECT_THAT(host.process().err(), Not(HasSubstr(token)));
}

TEST_F(DesktopTest, ThePersonDecidesOnPrivateHostsAndTheServerOnDomains) {
  const Site printer(Site::Options{"127.0.0.2"});
  const NameServer names([](const std::string& name) { return name == "printer.example" ? "127.0.0.2" : "127.0.0.1"; });
  const TestServer server(Json::parse(R"({"allowPrivateHosts": ["127.0.0.2"],
      "browsers": [{"name": "default"}, {"name": "fenced", "allowedDomains": ["shop.example"]}]})"));
  const TestDesktop desktop(server.address(), DesktopToken(server, "ana"));

  EXPECT_THAT(server.ReadUrl(site.Url("/me"), Ana()), Has(kOnDesktop));
  EXPECT_THAT(server.ReadUrl(printer.Url(), Ana()), FailsWith("blocked_private_host"));
  EXPECT_THAT(
      server.ReadUrl(printer.UrlAt("printer.example"), Ana()),
      AllOf(FailsWith("blocked_private_host"), Text("error", HasSubstr("browserd connect --allow-private-host"))));
  EXPECT_THAT(desktop.Said("refused"), Contains(Text("host", "printer.example")));
  const std::string socket =
      site.Page(absl::StrCat("<script>new WebSocket('ws://127.0.0.2:", printer.port(),
                             "/_/echo').onerror = () => document.body.innerHTML = '<p id=no>no'</script>."));
  EXPECT_THAT(server.ReadUrl(socket, {{"user", "ana"}, {"waitFor", "#no"}}), Has(kOnDesktop));
  EXPECT_EQ(printer.connections(), 0);

  EXPECT_THAT(server.ReadUrl(site.UrlAt("shop.example", "/_/redirect?to=" + site.UrlAt("else.example", "/me")),
                             {{"user", "ana"}, {"browser", "fenced"}}),
              FailsWith("blocked_domain"));
}

TEST_F(DesktopTest, ACutEndsTheCommandAndItsTabAndTheDesktopComesBack) {
  Cable cable(SharedServer().address());
  const TestDesktop desktop(cable.address(), DesktopToken(SharedServer(), "ana"));
  TestStream stream(SharedServer(), {{"user", "ana"}, {"sessionKey", "cut"}});
  const Site polled;
  const std::string page =
      site.Page(absl::StrCat("Open.<script>new WebSocket('ws://127.0.0.1:", polled.port(), "/_/echo')</script>"));
  EXPECT_THAT(stream.Try("navigate", {{"url", page}}), Has(kOnDesktop));
  // Larger than one part, each way.
  EXPECT_EQ(stream.Eval(absl::StrCat("console.log(big = '", std::string(70'000, 'x'), "'), big.length")), 70'000);

  stream.Write({{"evaluate", {{"script", "fetch('/me').then(() => new Promise(() => {}))"}}}});
  ASSERT_TRUE(Eventually([&] { return site.Hits("/me") == 1 && polled.open_connections() > 0; }));
  cable.Cut();
  EXPECT_THAT(stream.Read(), FailsWith("session_lost", "disconnected"));
  // Its tab held this open.
  EXPECT_TRUE(Eventually([&] { return polled.open_connections() == 0; }));

  ASSERT_TRUE(Eventually([&] { return desktop.Said("online").size() == 2; }));
  EXPECT_EQ(desktop.Said("offline").size(), 1U);
  EXPECT_THAT(SharedServer().ReadUrl(site.Url("/me"), Ana()), Has(kOnDesktop));
}

TEST_F(DesktopTest, ASilentDesktopLosesItsSessionsAndNewOnesFallBack) {
  const TestServer& server = SharedServer();
  TestDesktop desktop(server.address(), DesktopToken(server, "cleo"));
  TestStream stream(server, {{"user", "cleo"}});
  EXPECT_THAT(stream.Try("navigate", {{"url", site.Url("/me")}}), Has(kOnDesktop));

  desktop.process().Signal(SIGSTOP);
  stream.Write({{"snapshot", Json::object()}});
  EXPECT_THAT(server.ReadUrl(site.Url("/me"), {{"user", "cleo"}}), Has(kOnCloud));
  EXPECT_TRUE(
      Eventually([&] { return ::testing::Value(server.Logged("fallback"), Contains(Has(R"({"user": "cleo"})"))); }));
  EXPECT_THAT(stream.Read(), FailsWith("session_lost"));
}

TEST_F(DesktopTest, ItStopsWhenReplacedOrRefusedOrChromeHasGone) {
  const TestServer& server = SharedServer();
  const std::string token = DesktopToken(server, "dara");
  TestDesktop older(server.address(), token);
  TestDesktop newer(server.address(), token);
  EXPECT_EQ(older.process().Wait(), 1);
  EXPECT_THAT(older.process().out(), HasSubstr("has taken over"));
  EXPECT_THAT(server.ReadUrl(site.Url("/me"), {{"user", "dara"}}), Has(kOnDesktop));

  const std::vector<pid_t> chrome = Descendants(newer.process().pid(), "--remote-debugging-pipe");
  ASSERT_THAT(chrome, Not(IsEmpty()));
  for (const pid_t pid : chrome) kill(pid, SIGKILL);
  EXPECT_EQ(newer.process().Wait(), 1);
  EXPECT_THAT(newer.process().out(), HasSubstr("Chrome has closed"));

  const Json plain = server.Ask("Management/CreateToken", {{"user", "dara"}});
  for (const std::string& refused : {DesktopToken(server, "dara", 1), StringAt(plain, "token")}) {
    TestDesktop desktop(server.address(), refused);
    EXPECT_EQ(desktop.process().Wait(), 1);
    EXPECT_THAT(desktop.process().out(), AllOf(HasSubstr("the server refused the token"), Not(HasSubstr(refused))));
  }
}

TEST_F(DesktopTest, AnyReplicaReachesItAndANewerOneElsewhereTakesOver) {
  Valkey valkey;
  const Json config = {{"store", valkey.url()}};
  const std::vector<std::string> environment = {absl::StrCat("BROWSERD_SECRET_KEY=", kSecretKey)};
  const TestServer first(config, environment);
  const TestServer second(config, environment);
  const std::string token = DesktopToken(first, "ana");
  TestDesktop older(first.address(), token);
  EXPECT_THAT(second.ReadUrl(site.Url("/login"), Ana()), Has(kOnDesktop));

  const TestDesktop newer(second.address(), token);
  EXPECT_THAT(first.ReadUrl(site.Url("/me"), Ana()), AllOf(Has(kOnDesktop), Text("content", "nobody")));
  EXPECT_EQ(older.process().Wait(), 1);
  EXPECT_THAT(older.process().out(), HasSubstr("has taken over"));
}

TEST_F(DesktopTest, AWrongCallSaysWhatIsMissing) {
  const auto run = [](std::vector<std::string> flags, const std::string& token = "token") {
    flags.insert(flags.begin(), {kBrowserd, "connect"});
    const Finished finished = RunProgram(flags, "", {"BROWSERD_API_KEY=" + token});
    return absl::StrCat(finished.status, " ", finished.err);
  };
  const std::string server = "--server=" + SharedServer().address();
  const auto wrong = [](const char* words) { return AllOf(::testing::StartsWith("2 "), HasSubstr(words)); };
  EXPECT_THAT(run({}), wrong("--server"));
  EXPECT_THAT(run({server}, ""), wrong("BROWSERD_API_KEY"));
  EXPECT_THAT(run({server, "--allow-private-host=10.0.0.0/99"}), wrong("CIDR"));
  EXPECT_THAT(run({server, "--headless", "--profile=" + WriteScratch("file", "")}), wrong("profile folder"));
  // A server's headless shell is no answer here.
  EXPECT_THAT(run({server, "--chromium=/no/chrome", "--profile=" + ScratchPath("profile")}),
              AllOf(HasSubstr("/no/chrome"), Not(HasSubstr("the server"))));
}

}  // namespace
}  // namespace browserd::testing
