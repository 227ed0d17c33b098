// Log rows, metrics and probes.

#include <csignal>
#include <filesystem>

#include "tests/support/agents_fixture.h"
#include "tests/support/files.h"
#include "tests/support/run_fixture.h"

namespace browserd::testing {

namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;
using ::testing::StartsWith;

std::vector<std::string> KindsOf(const Json& rows) {
  std::vector<std::string> kinds;
  for (const Json& row : rows) kinds.push_back(StringAt(row, "event"));
  return kinds;
}

using LogsTest = RunTest;

TEST_F(LogsTest, RowsAreKeptAndFiltered) {
  const std::string trace = "4bf92f3577b34da6a3ce929d0e0e4736";
  Serve("openai-chat", {{"browser", {{"confirmActions", {"click"}}}}});
  Script({{{"click", {{"selector", "@button Go"}}}}});
  RunOn("<button>Go</button>", {{"user", "u1"}});
  TestStream stream(*server, {{"sessionKey", "s"}});
  stream.Try("navigate", {{"url", site.Page("")}}, {{"traceparent", "00-" + trace + "-00f067aa0ba902b7-01"}});
  stream.Try("navigate", {{"url", "http://intranet/"}});
  stream.Do("close");

  const auto rows = [&](const Json& filter) { return server->Ask("Management/ListLogs", filter); };
  EXPECT_THAT(KindsOf(rows(Json::object())), IsSupersetOf({"session.opened", "command", "agent.step", "navigation",
                                                           "blocked", "wall", "confirm", "session.closed"}));
  const Json run = rows({{"user", "u1"}, {"kinds", {"command"}}});
  EXPECT_THAT(run,
              Has(R"([{"channel": "api", "details": {"command": "execute", "stopReason": "confirmation_required"}}])"));
  EXPECT_THAT(KindsOf(rows({{"traceId", trace}})), ElementsAre("session.opened", "navigation", "wall", "command"));
  EXPECT_THAT(KindsOf(rows({{"sessionKey", "s"}, {"limit", 2}})), ElementsAre("session.closed", "command"));
  EXPECT_THAT(rows({{"since", run[0]["time"]}})[0], Text("time", StringAt(run[0], "time")));
  EXPECT_THAT(rows({{"since", "yesterday"}}), FailsWith("invalid_argument"));
}

TEST_F(LogsTest, RowsSayWhatOpenedASessionAndThatARunWasRefused) {
  Serve();
  EXPECT_THAT(Execute({{"task", " "}}), FailsWith("BROWSER_EXECUTE_INVALID_INPUT"));
  EXPECT_THAT(server->Ask("Management/ListLogs"),
              Has(R"([{"details": {"command": "execute", "code": "BROWSER_EXECUTE_INVALID_INPUT"}}])"));
  server->ReadUrl(site.Page("x"));
  TestStream(*server).Do("navigate", {{"url", site.Page("x")}});
  EXPECT_THAT(server->Ask("Management/ListLogs", {{"kinds", {"session.opened"}}}),
              Has(R"([{"details": {"by": "read"}}, {"details": {"by": "navigate"}}])"));
}

TEST_F(LogsTest, WhatAFormPutsInAUrlStaysOutOfTheRows) {
  Serve();
  site.Add("/found", {.body = "nothing"});
  TestStream stream(*server);
  stream.Do("navigate", {{"url", site.Page("<form action=/found><input name=q></form>") + "?page=2"}});
  stream.Do("type", On("input", {{"text", "lumbago\n"}}));
  stream.Do("wait", {{"text", "nothing"}});
  EXPECT_THAT(DumpJson(server->Ask("Management/ListLogs")),
              AllOf(HasSubstr("?page=2"), HasSubstr("/found"), Not(HasSubstr("lumbago"))));
}

TEST_F(LogsTest, SettingsDecideWhatIsKeptOfAPage) {
  Serve("openai-chat", {{"browsers",
                         {{{"name", "usual"}},
                          {{"name", "none"}, {"logContent", "none"}, {"screenshots", "never"}},
                          {{"name", "full"}, {"logContent", "full"}, {"screenshots", "always"}}}}});
  const std::string url = site.Page("<title>Heading</title>Some words");
  const auto row = [&](const std::string& browser, const std::string& selector) {
    server->ReadUrl(url, {{"browser", browser}, {"selector", selector}});
    return server->Ask("Management/ListLogs", {{"kinds", {"command"}}, {"limit", 1}}).at(0);
  };
  EXPECT_THAT(row("usual", ""),
              Has(R"({"screenshot": null, "details": {"title": "Heading", "characters": 10, "text": null}})"));
  EXPECT_THAT(row("none", ""), Has(R"({"details": {"title": null, "characters": null}})"));
  EXPECT_THAT(row("none", "#missing"), Has(R"({"screenshot": null})"));
  EXPECT_TRUE(row("usual", "#missing").contains("screenshot"));
  const Json full = row("full", "");
  EXPECT_THAT(full, Has(R"({"details": {"text": "Some words"}})"));
  const std::string file = ScratchPath("page.jpg");
  EXPECT_EQ(
      RunProgram({kBrowserd, "logs", "screenshot", full["screenshot"], file, "--server", server->address()}).status, 0);
  EXPECT_THAT(Contents(file), StartsWith("\xFF\xD8"));
}

TEST_F(LogsTest, EachAgentKeepsOnlyItsShare) {
  Json config = TwoAgents({{"browser", {{"screenshots", "always"}}}});
  config["logs"] = {{"maxRows", 6}, {"maxScreenshotMb", 0}};
  Serve("openai-chat", config);
  for (const char* key : {"blue-key", "red-key", "red-key"}) server->As(key).ReadUrl(site.Page("x"));
  for (const char* key : {"blue-key", "red-key"}) {
    EXPECT_THAT(KindsOf(server->As(key).Ask("Management/ListLogs")),
                ElementsAre("navigation", "command", "session.closed"));
  }
  EXPECT_THAT(server->As("red-key").Ask("Management/ListLogs")[1],
              Has(R"({"screenshot": null, "details": {"noScreenshot": "rate_limited"}})"));
}

TEST_F(LogsTest, TheCliFollowsRowsAndClosesSessions) {
  Serve();
  const std::vector<std::string> named = {"BROWSERD_SERVER=" + server->address()};
  Subprocess following({kBrowserd, "logs", "--follow", "--channel", "dev", "--kinds", "command"}, named);
  TestStream stream(*server);
  const std::string id = StringAt(stream.Do("session_open", {{"url", site.Page("x")}}), "sessionId");
  for (const char* path : {"/first", "/second"}) {
    RunProgram({kBrowserd, "read", site.Add(path, {"x"})}, "", named);
    EXPECT_TRUE(Eventually([&] { return following.out().contains(path); }));
  }
  following.Signal(SIGINT);
  EXPECT_EQ(following.Wait(), 0);
  EXPECT_EQ(std::ranges::count(following.out(), '\n'), 2);
  EXPECT_THAT(RunProgram({kBrowserd, "sessions"}, "", named).out, HasSubstr(id));
  EXPECT_EQ(RunProgram({kBrowserd, "sessions", "close", id}, "", named).status, 0);
  EXPECT_THAT(stream.Try("snapshot"), FailsWith("session_lost"));
  EXPECT_EQ(RunProgram({kBrowserd, "sessions", "close", id}, "", named).status, 1);
}

TEST_F(LogsTest, APlantedSecretIsInNoLogMetricErrorOrStoredByte) {
  const std::string secret = "quince-8391";
  const std::string folder = ScratchPath("data");
  Json config = TwoAgents(
      {{"apiKeyFile", WriteScratch("key", "key-" + secret)},
       {"browser", {{"logContent", "full"}, {"screenshots", "always"}, {"persist", true}, {"credentials", {"*"}}}}});
  config["dataDir"] = folder;
  Serve("openai-chat", config);
  const TestClient red = server->As("key-" + secret);
  const std::string form = site.Page(
      "<form method=post><input name=user aria-label=User><input type=password name=pw "
      "aria-label=Password><button>Sign in</button></form>");
  Json seen = {server->As("wrong-" + secret).ReadUrl(form), red.ReadUrl("http://user:" + secret + "@127.0.0.1/"),
               red.ReadUrl("http://127.0.0.1:1/?token=" + secret), red.ReadUrl("http://intranet/?api_key=" + secret)};
  red.ReadUrl(form + "?access_token=" + secret + "#password=" + secret);

  TestStream stream(red);
  stream.Do("navigate", {{"url", form + "?session=" + secret}, {"headers", {{"x-private", secret}}}});
  stream.Do("fill", On("[name=pw]", {{"text", secret}}));
  stream.Do("type", On("[name=pw]", {{"text", secret}}));
  stream.Do("evaluate",
            {{"script", "document.cookie = 'id=" + secret + "; max-age=99'; localStorage.id = '" + secret + "'"}});
  stream.Do("cookies", {{"action", "get"}});
  stream.Do("snapshot");
  stream.Do("state", {{"action", "save"}, {"name", "one"}});
  seen.push_back(stream.Try("fill", On("#missing", {{"text", secret}}), {{"timeoutMs", 200}}));
  seen.push_back(red.Ask("Management/ListSessions"));
  stream.Do("close");

  seen.push_back(red.Ask("Logins/PutCredential",
                         {{"password", secret}, {"credential", {{"name", "site"}, {"url", form}, {"username", "u"}}}}));
  seen.push_back(stream.Try("auth", {{"action", "login"}, {"name", "site"}}, {{"timeoutMs", 3000}}));
  stream.Do("close");
  Script({{{"fill", {{"selector", "@textbox User"}, {"text", "%word%"}}}}, {{"finish", {{"answer", "ok"}}}}});
  seen.push_back(
      red.Ask("Browser/Execute",
              {{"task", "Type %word%"}, {"startUrl", form}, {"variables", {{"word", secret}}}, {"requestId", "r"}}));
  EXPECT_THAT(seen.back(), Has(R"({"status": "completed"})"));
  seen.push_back(red.Ask("Management/ListLogs", {{"limit", 1000}}));
  EXPECT_GT(seen.back().size(), 30);

  std::map<std::string, std::string> places = {
      {"replies and rows", DumpJson(seen)},
      {"stderr", server->process().err()},
      {"metrics", HttpGet(*server, "/metrics", {{"authorization", "Bearer operator-key"}})}};
  for (const auto& file : std::filesystem::directory_iterator(folder)) places[file.path()] = Contents(file.path());
  EXPECT_GT(places.size(), 4);
  for (const auto& [place, bytes] : places) {
    const size_t at = bytes.find(secret);
    EXPECT_EQ(at, std::string::npos) << place << ": " << bytes.substr(at - std::min<size_t>(at, 200), 300);
  }
}

TEST_F(LogsTest, MetricsCountWorkAndNameAgentsOnlyToTheOperator) {
  Serve("openai-chat", TwoAgents({{"maxSessions", 1}}));
  Script({{{"finish", {{"answer", "ok"}}}}});
  const TestClient red = server->As("red-key");
  red.Ask("Browser/Execute", {{"task", "t"}, {"startUrl", site.Page("x")}, {"sessionKey", "s"}});
  red.ReadUrl(site.Page("x"));
  server->ReadUrl(site.Page("x"));
  EXPECT_TRUE(Eventually([&] { return HttpGet(*server, "/metrics").contains("browserd_sessions_open 1\n"); }));
  for (const pid_t page : Descendants(server->process().pid(), "--type=renderer")) kill(page, SIGKILL);
  EXPECT_TRUE(Eventually([&] { return HttpGet(*server, "/metrics").contains("browserd_crashes_total 1\n"); }));
  EXPECT_THAT(HttpGet(*server, "/metrics"),
              AllOf(HasSubstr(R"(browserd_rpc_duration_seconds_count{method="Browser/Read"} 2)"),
                    HasSubstr(R"(browserd_command_errors_total{code="session_cap",command="read"} 1)"),
                    HasSubstr(R"(browserd_refusals_total{code="session_cap"} 1)"),
                    HasSubstr(R"(browserd_refusals_total{code="unauthenticated"} 1)"),
                    HasSubstr(R"(browserd_model_usd_total{model="fake"} 0.00)"), Not(HasSubstr("\"red\""))));
  EXPECT_THAT(HttpGet(*server, "/metrics", {{"authorization", "Bearer red-key"}}), Not(HasSubstr("\"red\"")));
  EXPECT_THAT(HttpGet(*server, "/metrics", {{"authorization", "Bearer operator-key"}}),
              HasSubstr(R"(browserd_agent_model_tokens_total{agent="red",direction="input"})"));
}

TEST(ProbesTest, ReadinessFollowsWhetherABrowserStarts) {
  const std::string chromium = WriteScratch("chromium", "#!/bin/sh\nexit 1\n");
  const TestServer server(Json{{"chromium", chromium}});
  const auto grpc = [&](const std::string& service) {
    return RunProgram({"../conda/bin/grpcurl", "-plaintext", "-d", DumpJson({{"service", service}}), server.address(),
                       "grpc.health.v1.Health/Check"})
        .out;
  };
  EXPECT_THAT(HttpGet(server, "/healthz"), StartsWith("200"));
  EXPECT_THAT(HttpGet(server, "/readyz"), StartsWith("503"));
  EXPECT_THAT(grpc("liveness"), HasSubstr("\"SERVING"));
  EXPECT_THAT(grpc(""), HasSubstr("NOT_SERVING"));
  Rewrite(chromium, Contents(ChromiumWith("")));
  EXPECT_TRUE(Eventually([&] { return grpc("").contains("\"SERVING"); }));
  EXPECT_THAT(HttpGet(server, "/readyz"), StartsWith("200"));
  EXPECT_THAT(HttpGet(server, "/metrics", {{"host", "rebound.example"}}), StartsWith("403"));
  EXPECT_THAT(HttpGet(server, "/metrics", {{"origin", "http://other.example"}}), StartsWith("403"));
}

}  // namespace

}  // namespace browserd::testing
