// The command line, the configuration file, and the server as grpcurl sees it.
#include <csignal>

#include "tests/support/test_server.h"

namespace browserd::testing {
namespace {

Finished Browserd(std::vector<std::string> arguments, std::vector<std::string> environment = {}) {
  arguments.insert(arguments.begin(), kBrowserd);
  return RunProgram(std::move(arguments), "", std::move(environment));
}

TEST(CliTest, ReadsWithAServerOfItsOwn) {
  Site site;
  const Finished read =
      Browserd({"read", "--allow-private-host", "127.0.0.1", site.Page("<h1>Tides</h1>"), "--format", "markdown"});
  EXPECT_EQ(read.status, 0);
  EXPECT_EQ(read.out, "# Tides\n");
  EXPECT_EQ(read.err, "");
}

TEST(CliTest, ReadsThroughANamedServerAndNoProxyOnLoopback) {
  Site site;
  const Finished read = Browserd({"read", site.Page("<p>a</p><p id=b>b</p>"), "--json", "--selector", "#b",
                                  "--wait-for", "load", "--timeout-ms", "20000"},
                                 {"BROWSERD_SERVER=" + SharedServer().address(), "https_proxy=" + site.Url("")});
  EXPECT_THAT(Json::parse(read.out), Has(R"({"content": "b", "format": "text", "engine": "cloud", "matches": 1})"));
}

TEST(CliTest, ExitsWithOneForFailedWorkAndTwoForAWrongCall) {
  const auto expect = [](std::vector<std::string> arguments, int status, const char* code) {
    arguments.emplace_back("--json");
    const Finished run = Browserd(arguments);
    EXPECT_EQ(run.status, status) << run.out;
    EXPECT_THAT(Json::parse(run.out), AllOf(FailsWith(code), Text("error", Not(""))));
  };
  expect({"read", "http://127.0.0.1/"}, 1, "blocked_private_host");
  expect({"read", "http://127.0.0.1/", "--server", "127.0.0.1:4444"}, 1, "unreachable");
  expect({"read", "ftp://127.0.0.1/"}, 2, "invalid_argument");
  expect({"read", "http://127.0.0.1/", "--format", "pdf"}, 2, "invalid_argument");
  expect({"read", "http://127.0.0.1/", "--timeout-ms", "soon"}, 2, "invalid_argument");
  expect({"read"}, 2, "invalid_argument");
}

TEST(CliTest, CtrlCCancelsOnTheServer) {
  const Site site;
  Subprocess client({kBrowserd, "read", site.Url("/_/silent"), "--server", SharedServer().address()});
  ASSERT_TRUE(Eventually([&] { return site.Hits("/_/silent") == 1; }));
  client.Signal(SIGINT);
  EXPECT_EQ(client.Wait(), 1);
  EXPECT_TRUE(Eventually([&] { return site.open_connections() == 0; }));
}

TEST(CliTest, HelpComesFromTheProto) {
  EXPECT_THAT(Browserd({"read", "--help"}).out, AllOf(HasSubstr("--wait-for"), HasSubstr("networkidle")));
}

TEST(ConfigTest, ABadFileStopsTheServerAndNamesThePlace) {
  const std::map<std::string, std::string> places = {
      {R"({"lisen": "x"})", "lisen"},
      {R"({"browsers": [{"name": "a"}, {"name": "b", "maxSessionMinutes": 61}]})", "browsers[1].maxSessionMinutes"},
      {R"({"browsers": [{"name": "a"}, {"name": "a"}]})", "browsers[1].name"},
      {R"({"browser": {"idleTimeoutSeconds": 1.5}})", "browser.idleTimeoutSeconds"},
      {R"({"browser": {"allowedDomains": ["https://a.test/"]}})", "browser.allowedDomains"},
      {R"({"browser": {"timezone": "Mars"}})", "browser.timezone"},
      {R"({"allowPrivateHosts": ["10.0.0.0/33"]})", "allowPrivateHosts"},
      {R"({"pool": {"maxSessions": 0}})", "pool.maxSessions"},
      {R"({"listen": "0.0.0.0:7300"})", "loopback"},
      {"{\n\"listen\": }", "line 2"},
  };
  for (const auto& [config, place] : places) {
    const Finished run = Browserd({"serve", "--config", WriteScratch("config.json", config)});
    EXPECT_EQ(run.status, 2) << config;
    EXPECT_THAT(run.err, HasSubstr(place));
  }
  EXPECT_THAT(Browserd({"serve", "--config", "/no/file"}).err, HasSubstr("/no/file"));
}

TEST(ConfigTest, AFileSavedOnWindowsReadsTheSame) {
  Site site;
  const std::string config = WriteScratch(
      "cönfig.json",
      "\xEF\xBB\xBF{\r\n\"allowPrivateHosts\": [\" LocalHost \"],\r\n\"browser\": {\"description\": \"é\"}\r\n}\r\n");
  EXPECT_EQ(Browserd({"read", site.UrlAt("localhost", "/cases/gauge.html"), "--config", config}).out,
            "River level 1.8 m\n");
}

TEST(ConfigTest, ASecondServerCannotShareThePort) {
  const Finished run = Browserd({"serve", "--listen", SharedServer().address(), "--data-dir", ScratchPath("data")});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("cannot listen"));
}

TEST(GrpcurlTest, FindsHealthReadAndErrorDetailsByReflection) {
  Site site;
  const auto call = [](const std::string& method, const Json& request) {
    return RunProgram({"../conda/bin/grpcurl", "-plaintext", "-d", request.dump(), SharedServer().address(), method});
  };
  EXPECT_THAT(call("grpc.health.v1.Health/Check", Json::object()).out, HasSubstr("\"SERVING\""));
  EXPECT_THAT(Json::parse(call("browserd.v1.Browser/Read", {{"url", site.Page("hello")}}).out),
              Text("content", "hello"));
  EXPECT_THAT(call("browserd.v1.Browser/Read", {{"url", "http://127.0.0.2/"}}).err,
              AllOf(HasSubstr("PermissionDenied"), HasSubstr(R"("reason": "blocked_private_host")")));
}

}  // namespace
}  // namespace browserd::testing
