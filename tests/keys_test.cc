// Keys, tokens, TLS and reloading.

#include <absl/strings/str_replace.h>
#include <grpcpp/grpcpp.h>

#include "tests/support/agents_fixture.h"
#include "tests/support/files.h"

namespace browserd::testing {

namespace {

TEST(KeysTest, EachKindOfCallerMayDoOnlyItsOwnCalls) {
  Site site;
  const TestServer server(TwoAgents());
  const std::string url = site.Page("hello");
  EXPECT_THAT(server.ReadUrl(url), AllOf(FailsWith("unauthenticated", "no_key"), Has(R"({"grpc": 16})")));
  EXPECT_THAT(server.As("red-ke").ReadUrl(url), FailsWith("unauthenticated", "wrong_key"));
  EXPECT_THAT(server.As("operator-key").ReadUrl(url), FailsWith("permission_denied"));
  EXPECT_EQ(site.connections(), 0);
  const TestClient red = server.As("red-key");
  EXPECT_THAT(red.ReadUrl(url), Has(R"({"content": "hello"})"));

  const std::string token = TokenFor(red, "u1");
  EXPECT_THAT(server.As(token).ReadUrl(url), Succeeds());
  EXPECT_EQ(server.Logged("session.opened").back()["user"], "u1");
  EXPECT_THAT(server.As(token).ReadUrl(url, {{"user", "u2"}}), FailsWith("permission_denied"));
  EXPECT_THAT(server.As(token).Ask("Management/CreateToken", {{"user", "u1"}}), FailsWith("permission_denied"));
  EXPECT_THAT(server.As(token.substr(0, token.size() - 4)).ReadUrl(url), FailsWith("unauthenticated", "wrong_token"));
  EXPECT_THAT(server.As(TokenFor(red, "u1", {{"desktop", true}})).ReadUrl(url), FailsWith("permission_denied"));
}

TEST(KeysTest, OnlyATokenWithTheRightCanApprove) {
  Site site;
  const TestServer server(TwoAgents({{"browser", {{"confirmActions", {"click"}}}}}));
  const TestClient red = server.As("red-key");
  TestStream lesser(server.As(TokenFor(red, "u1")), {{"sessionKey", "s"}});
  lesser.Do("navigate", {{"url", site.Page("<button onclick='this.textContent=`done`'>go</button>")}});
  const Json id = At(lesser.Try("click", On("button")), "pendingAction", "confirmationId");
  EXPECT_THAT(lesser.Try("confirm", {{"id", id}}), FailsWith("permission_denied"));
  EXPECT_EQ(lesser.TextOf("button"), "go");
  TestStream(server.As(TokenFor(red, "u1", {{"mayApprove", true}})), {{"sessionKey", "s"}}).Do("confirm", {{"id", id}});
  EXPECT_EQ(lesser.TextOf("button"), "done");
}

TEST(KeysTest, AStreamEndsWithItsToken) {
  const TestServer server(TwoAgents());
  const TestClient brief = server.As(TokenFor(server.As("red-key"), "u1", {{"ttlSeconds", 1}}));
  EXPECT_THAT(brief.Ask("Management/ListLogs", {{"follow", true}}), FailsWith("unauthenticated", "expired"));
  EXPECT_THAT(brief.Ask("Management/ListSessions"), FailsWith("unauthenticated", "expired"));
}

TEST(ReloadTest, KeysRotateWithoutARestart) {
  Site site;
  const Json config = TwoAgents();
  const TestServer server(config);
  const std::string file = config["agents"][0]["apiKeyFile"];
  const TestClient token = server.As(TokenFor(server.As("red-key"), "u1"));
  TestStream(server.As("red-key"), {{"sessionKey", "s"}}).Do("navigate", {{"url", site.Page("<p>kept")}});

  Rewrite(file, "\xEF\xBB\xBFred-key\r\n# the next one\r\n  second-key \r\n");
  ASSERT_TRUE(Eventually([&] { return server.Logged("config.reloaded").size() == 1; }));
  EXPECT_THAT(token.Ask("Management/ListSessions"), Succeeds());
  Rewrite(file, "second-key");
  ASSERT_TRUE(Eventually([&] { return server.Logged("config.reloaded").size() == 2; }));
  EXPECT_THAT(server.As("red-key").Ask("Management/ListSessions"), FailsWith("unauthenticated"));
  EXPECT_THAT(token.Ask("Management/ListSessions"), FailsWith("unauthenticated", "withdrawn"));
  EXPECT_EQ(TestStream(server.As("second-key"), {{"sessionKey", "s"}}).TextOf("p"), "kept");
}

TEST(ReloadTest, ABadEditKeepsTheOldConfiguration) {
  const TestServer server(TwoAgents());
  Json config = Json::parse(Contents(server.config_path()));
  const auto browsers = [&] { return At(server.As("red-key").Ask("Management/ListBrowsers"), "browsers"); };

  config["agents"][0]["browsers"] = {{{"name", "shop"}, {"maxSessionMinutes", 61}}};
  Rewrite(server.config_path(), config.dump());
  ASSERT_TRUE(Eventually([&] { return !server.Logged("config.rejected").empty(); }));
  EXPECT_THAT(server.Logged("config.rejected")[0], Text("error", HasSubstr("agents[0].browsers[0].maxSessionMinutes")));
  EXPECT_EQ(browsers().size(), 1);

  config["agents"][0]["browsers"] = {{{"name", "shop"}, {"description", "Café Zürich"}}};
  config["maxLoadsPerHost"] = 3;
  Rewrite(server.config_path(), "\xEF\xBB\xBF" + absl::StrReplaceAll(config.dump(2), {{"\n", "\r\n"}}));
  ASSERT_TRUE(Eventually([&] { return !server.Logged("config.reloaded").empty(); }));
  EXPECT_THAT(server.Logged("config.reloaded")[0], Has(R"({"needsRestart": ["maxLoadsPerHost"]})"));
  EXPECT_THAT(browsers()[1], Has(R"({"settings": {"description": "Café Zürich"}})"));
}

TEST(ReloadTest, AKeyFileThatAnEditNamesIsWaitedFor) {
  const TestServer server(TwoAgents());
  Json config = Json::parse(Contents(server.config_path()));
  const std::string file = ScratchPath("later");
  config["agents"][0]["apiKeyFile"] = file;
  Rewrite(server.config_path(), config.dump());
  ASSERT_TRUE(Eventually([&] { return !server.Logged("config.rejected").empty(); }));
  Rewrite(file, "later-key");
  ASSERT_TRUE(Eventually([&] { return !server.Logged("config.reloaded").empty(); }));
  EXPECT_THAT(server.As("later-key").Ask("Management/ListSessions"), Succeeds());
}

TEST(KeysTest, MistakesStopTheServerAndNameThePlace) {
  const auto failure = [](const Json& config) {
    return RunProgram({kBrowserd, "serve", "--config", WriteScratch("config.json", config.dump())}).err;
  };
  EXPECT_THAT(failure(TwoAgents({{"apiKeyFile", nullptr}})), HasSubstr("agents[0].apiKeyEnv or apiKeyFile"));
  EXPECT_THAT(failure(TwoAgents({{"apiKeyEnv", "NOT_SET"}})), HasSubstr("agents[0].apiKeyEnv"));
  EXPECT_THAT(failure(TwoAgents({{"name", "blue"}})), HasSubstr("two agents"));
  EXPECT_THAT(failure(TwoAgents({{"apiKeyFile", WriteScratch("key", "blue-key")}})),
              AllOf(HasSubstr("someone else's"), Not(HasSubstr("blue-key"))));
  EXPECT_THAT(failure(TwoAgents({{"apiKeyFile", WriteScratch("key", std::string("\xFF\xFEk\0", 4))}})),
              HasSubstr("UTF-8"));
  EXPECT_THAT(failure({{"listen", "0.0.0.0:0"}}), HasSubstr("loopback only"));
}

TEST(TlsTest, MutualTlsNeedsACertificateAndAKeyAndCertificatesRotate) {
  const std::string own = MakeCertificate();
  const std::string clients = MakeCertificate();
  Json config = TwoAgents();
  config["tls"] = {{"certFile", own}, {"keyFile", own}, {"clientCaFile", clients}};
  const TestServer server(config);
  const auto ask = [&](const std::string& identity, const std::string& key) {
    return TestClient(server.address(), {}, grpc::SslCredentials({Contents(own), identity, identity}))
        .As(key)
        .Ask("Management/ListSessions");
  };
  EXPECT_THAT(ask(Contents(clients), "red-key"), Succeeds());
  EXPECT_THAT(ask(Contents(clients), "none"), FailsWith("unauthenticated"));
  EXPECT_THAT(ask("", "red-key"), FailsWith("unreachable"));
  EXPECT_THAT(ask(Contents(MakeCertificate()), "red-key"), FailsWith("unreachable"));
  EXPECT_THAT(server.As("red-key").Ask("Management/ListSessions"), FailsWith("unreachable"));

  Rewrite(own, Contents(MakeCertificate()));
  ASSERT_TRUE(Eventually([&] { return !server.Logged("config.reloaded").empty(); }));
  const Finished listed = RunProgram({kBrowserd, "browsers", "--server", server.address(), "--tls-ca", own,
                                      "--tls-cert", clients, "--tls-key", clients},
                                     "", {"BROWSERD_API_KEY=red-key"});
  EXPECT_THAT(listed.out, HasSubstr("(default)")) << listed.err;
}

TEST(NamedBrowsersTest, OneThatWasPutIsUsedKeptAndDeleted) {
  Site site;
  Json config = TwoAgents({{"browser", nullptr}, {"browsers", {{{"name", "main"}, {"locale", "de-DE"}}}}});
  config["agents"][1].erase("browser");
  config["dataDir"] = ScratchPath("data");
  const std::string url = site.Page("<script>document.write(navigator.language, ' ', innerWidth)</script>");
  {
    const TestServer first(config);
    EXPECT_THAT(first.As("blue-key").ReadUrl(url), FailsWith("BROWSER_DISABLED"));
    const std::string file =
        WriteScratch("narrow.json", R"({"name": "narrow", "viewport": {"width": 500, "height": 400}})");
    EXPECT_EQ(
        RunProgram({kBrowserd, "browsers", "put", file, "--server", first.address()}, "", {"BROWSERD_API_KEY=red-key"})
            .status,
        0);
  }
  const TestServer server(config);
  const TestClient red = server.As("red-key");
  EXPECT_THAT(red.ReadUrl(url), Has(R"({"content": "de-DE 1280"})"));
  EXPECT_THAT(red.ReadUrl(url, {{"browser", "narrow"}}), Has(R"({"content": "de-DE 500"})"));
  EXPECT_THAT(server.As("operator-key").Ask("Management/ListBrowsers", {{"agent", "red"}}),
              Has(R"({"browsers": [{"configured": true, "isDefault": true}, {"settings": {"name": "narrow"}}]})"));
  EXPECT_THAT(red.Ask("Management/PutBrowser", {{"settings", {{"name", "main"}}}}), FailsWith("permission_denied"));
  EXPECT_THAT(red.Ask("Management/PutBrowser", {{"settings", {{"name", "own"}, {"proxy", "http://127.0.0.1:1"}}}}),
              FailsWith("permission_denied"));

  TestStream open(red, {{"browser", "narrow"}});
  open.Do("navigate", {{"url", url}});
  EXPECT_THAT(red.Ask("Management/DeleteBrowser", {{"name", "narrow"}}), Has(R"({"deleted": true})"));
  EXPECT_EQ(open.Eval("innerWidth"), 500);
  EXPECT_THAT(red.ReadUrl(url, {{"browser", "narrow"}}), FailsWith("BROWSER_PROFILE_NOT_FOUND"));
}

}  // namespace

}  // namespace browserd::testing
