// Browsers with `persist`.
#include <absl/strings/escaping.h>

#include <csignal>
#include <filesystem>

#include "tests/support/login_site.h"
#include "tests/support/test_desktop.h"
#include "tests/support/valkey.h"

namespace browserd::testing {
namespace {

class PersistTest : public ::testing::Test {
 protected:
  void Start(std::vector<std::string> environment = {}) {
    server.reset();
    server = std::make_unique<TestServer>(config, std::move(environment));
  }

  // Waits for a checkpoint, without causing one.
  bool Stores(const std::string& text) const {
    return Eventually([&] {
      std::string file;
      const Json parts = server->Ask("Logins/ExportState", {{"browser", "kept"}});
      absl::Base64Unescape(StringAt(parts.is_array() ? parts.at(0) : parts, "data"), &file);
      return file.contains(text);
    });
  }

  const std::string data = ScratchPath("data");
  Json config = {{"dataDir", data},
                 {"allowPrivateHosts", {"127.0.0.0/8"}},
                 {"browsers", R"([{"name": "kept", "persist": true, "allowedDomains": ["127.0.0.1", "127.0.0.2"]},
                                  {"name": "other", "persist": true}, {"name": "plain"}])"_json}};
  const LoginSite site;
  std::unique_ptr<TestServer> server;
};

TEST_F(PersistTest, SessionsAndReadsOfOneUserAndBrowserCarryOn) {
  Start();
  EXPECT_THAT(server->ReadUrl(site.LogInUrl("ann"), {{"waitFor", "#done"}}), Succeeds());
  EXPECT_EQ(site.Who(*server), "ann ann ann");
  TestStream session(*server);
  EXPECT_EQ(site.Who(session), "ann ann ann");
  site.LogIn(session, "zed");
  EXPECT_EQ(site.Who(*server), "zed zed zed");
  for (const Json& stranger : {Json{{"user", "bob"}}, Json{{"browser", "other"}}, Json{{"browser", "plain"}}}) {
    EXPECT_EQ(site.Who(*server, stranger), "- - -") << stranger;
  }
  EXPECT_THAT(server->Ask("Logins/ListStates", Json::object()), Has(R"({"browsers": ["kept", "other"]})"));
}

TEST_F(PersistTest, AReadWithALoginGivesEachSiteItsOwnProcess) {
  Start();
  Site host;
  // A frame that shared the page's process would keep it from ever answering.
  const std::string frame =
      host.Add("/busy", {.body = "<script>parent.postMessage(1, '*'); setTimeout(() => { for (;;); }, 20)</script>"});
  Site page({.address = "127.0.0.2"});
  const std::string url = page.Page("<iframe src=" + frame +
                                    "></iframe><script>onmessage = () => "
                                    "setTimeout(() => document.body.id = 'apart', 200)</script>text");
  EXPECT_THAT(server->ReadUrl(url, {{"waitFor", "#apart"}, {"timeoutMs", 20000}}), Succeeds());
}

TEST_F(PersistTest, SessionsSideBySideKeepEachOthersLoginsAndALogoutSticks) {
  Start();
  const LoginSite second("127.0.0.2");
  TestStream one(*server);
  TestStream two(*server);
  one.Do("session_open");
  two.Do("session_open");
  site.LogIn(one, "ann");
  second.LogIn(two, "bob");
  one.Do("close");
  two.Do("close");
  EXPECT_EQ(site.Who(one), "ann ann ann");
  EXPECT_EQ(site.Who(two), "ann ann ann");
  site.LogIn(one, "");
  one.Do("close");
  two.Eval("localStorage.theme = 'dark'; document.cookie = 'theme=dark'");
  two.Do("close");
  EXPECT_EQ(site.Who(*server), "- - -");
  EXPECT_EQ(second.Who(*server), "bob bob bob");
}

TEST_F(PersistTest, SavesAtTheIdleLimitAndAtShutdown) {
  Start();
  TestStream idle(*server);
  site.LogIn(idle, "ann");
  // This changes after the last checkpoint, and tells nobody.
  idle.Eval("setInterval(() => localStorage.now = Date.now(), 20)");
  idle.Do("session_open", {{"idleTimeoutSeconds", 2}});
  const double last_command = idle.Eval("Date.now()");
  ASSERT_TRUE(Eventually([&] { return !server->Logged("session.closed").empty(); }));
  TestStream next(*server, {{"sessionKey", "stays"}});
  EXPECT_EQ(site.Who(next), "ann ann ann");
  EXPECT_GT(next.Eval("Number(localStorage.now)").get<double>(), last_command);

  site.LogIn(next, "bob");
  server->process().Signal(SIGTERM);
  EXPECT_EQ(server->process().Wait(), 0);
  Start();
  EXPECT_EQ(site.Who(*server), "bob bob bob");
}

TEST_F(PersistTest, ALoginSurvivesAKillInTheMiddleOfASave) {
  Start();
  {
    TestStream session(*server);
    site.LogIn(session, "planted-login");
    ASSERT_TRUE(Stores("since"));
    EXPECT_THAT(BytesUnder(data), Not(HasSubstr("planted-login")));
    session.Eval("localStorage.large = 'x'.repeat(4e6); 0");
    session.Write({{"close", Json::object()}});
    const auto has_begun = [&] {
      return std::ranges::any_of(std::filesystem::directory_iterator(data), [](const auto& entry) {
        std::error_code gone;
        return entry.file_size(gone) > 1'000'000 && !gone;
      });
    };
    for (const auto limit = absl::Now() + absl::Seconds(30); !has_begun();) ASSERT_LT(absl::Now(), limit);
    server->process().Signal(SIGKILL);
    server->process().Wait();
  }
  Start();
  EXPECT_EQ(site.Who(*server), "planted-login planted-login planted-login");
}

TEST_F(PersistTest, AWrongKeyIsAnErrorAndOverwritesNothing) {
  const auto key = [](char byte) { return "BROWSERD_SECRET_KEY=" + absl::Base64Escape(std::string(32, byte)); };
  Start({key('a')});
  server->ReadUrl(site.LogInUrl("ann"), {{"waitFor", "#done"}});
  server.reset();
  const Finished read = RunProgram(
      {kBrowserd, "read", site.Url("/who"), "--json", "--config", WriteScratch("config.json", config.dump())}, "",
      {key('b')});
  EXPECT_THAT(Json::parse(read.out), FailsWith("store_unavailable", "wrong_key"));
  EXPECT_EQ(site.Hits("/who"), 0);
  Start({key('a')});
  EXPECT_EQ(site.Who(*server), "ann ann ann");
}

TEST_F(PersistTest, WhileTheStoreIsDownNothingOpensLoggedOutAndOpenSessionsCatchUp) {
  Valkey valkey;
  config["store"] = valkey.url();
  Start({absl::StrCat("BROWSERD_SECRET_KEY=", kSecretKey)});
  TestStream staying(*server);
  TestStream leaving(*server);
  staying.Do("session_open");
  leaving.Do("session_open");
  valkey.Save();
  valkey.Stop();
  EXPECT_EQ(site.Who(*server), "store_unavailable");
  EXPECT_EQ(site.Hits("/who"), 0);
  site.LogIn(staying, "ann");
  site.LogIn(leaving, "bob");
  EXPECT_THAT(leaving.Try("close"), FailsWith("store_unavailable"));
  EXPECT_TRUE(Eventually([&] { return !server->Logged("persist.failed").empty(); }));

  valkey.Restart();
  EXPECT_TRUE(Eventually([&] { return site.Who(*server) == "ann ann ann"; }));
}

TEST_F(PersistTest, WhatIsErasedOrDeletedDoesNotComeBack) {
  Start();
  TestStream session(*server);
  site.LogIn(session, "ann");
  server->Ask("Management/EraseUser", {{"user", ""}});
  EXPECT_THAT(server->Ask("Logins/ListStates", Json::object()), Has(R"({"browsers": []})"));
  EXPECT_EQ(site.Who(*server), "- - -");

  session.Do("session_open");
  site.LogIn(session, "bob");
  EXPECT_THAT(server->Ask("Logins/DeleteState", {{"browser", "kept"}}), Has(R"({"deleted": true})"));
  site.LogIn(session, "eve");
  session.Do("close");
  EXPECT_EQ(site.Who(*server), "- - -");
}

TEST_F(PersistTest, NothingIsLoadedIntoADesktopOrTakenFromIt) {
  const Json ann = {{"user", "ann"}, {"browser", "other"}};
  Start();
  TestStream session(*server, ann);
  site.LogIn(session, "pool");
  session.Do("state", {{"action", "save"}});
  session.Do("close");
  const Json kept = server->Ask("Logins/ExportState", ann);
  ASSERT_TRUE(kept.is_array()) << kept;

  const TestDesktop desktop(server->address(), DesktopToken(*server, "ann"));
  EXPECT_EQ(site.Who(session), "- - -");
  site.LogIn(session, "home");
  for (const char* action : {"load", "save", "export"}) {
    EXPECT_THAT(session.Try("state", {{"action", action}}), FailsWith("unsupported", "desktop"));
  }
  EXPECT_THAT(session.Try("auth", {{"action", "login"}, {"name", "shop"}}), FailsWith("unsupported", "desktop"));
  session.Do("close");
  EXPECT_EQ(server->Ask("Logins/ExportState", ann), kept);
}

TEST_F(PersistTest, ALoadedStateIsKeptAndASavedOneHasWhatWasNotVisited) {
  Start();
  TestStream plain(*server, {{"browser", "plain"}});
  site.LogIn(plain, "ann");
  plain.Do("state", {{"action", "save"}});
  TestStream session(*server);
  session.Do("state", {{"action", "load"}});
  session.Do("close");
  session.Do("session_open");
  EXPECT_THAT(session.Do("state", {{"action", "export"}}), Has(R"({"cookies": 1, "origins": 1})"));
  EXPECT_EQ(site.Who(session), "ann ann ann");
}

}  // namespace
}  // namespace browserd::testing
