// Three replicas on one Valkey, behind nginx.

#include <atomic>
#include <csignal>
#include <future>

#include "tests/support/agents_fixture.h"
#include "tests/support/files.h"
#include "tests/support/valkey.h"

namespace browserd::testing {

namespace {

using ::testing::StartsWith;

constexpr const char* kBalancer = "127.0.0.1:7400";

class FleetTest : public ::testing::Test {
 protected:
  FleetTest() { config.update(model.Config()); }
  ~FleetTest() override {
    if (!nginx) return;
    nginx->Signal(SIGTERM);
    nginx->Wait();
  }

  void Start(int count = 3) {
    config["store"] = valkey.url();
    config["pool"] = {{"warmSessions", 0}};
    while (std::ssize(replicas) < count) replicas.push_back(NewReplica());
  }

  std::unique_ptr<TestServer> NewReplica() const {
    return std::make_unique<TestServer>(config, std::vector{absl::StrCat("BROWSERD_SECRET_KEY=", kSecretKey)});
  }

  // Has nginx send each call to the next replica that is ready, as a Service's endpoints would.
  void Balance() {
    std::string servers;
    for (const auto& replica : replicas) {
      if (HttpGet(*replica, "/readyz").starts_with("200"))
        absl::StrAppend(&servers, "server ", replica->address(), ";");
    }
    std::filesystem::create_directories(folder);
    Rewrite(folder + "/nginx.conf",
            absl::StrCat("daemon off; pid nginx.pid; events {} http { access_log off; client_body_temp_path .; "
                         "proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;",
                         "upstream replicas {", servers, "} server { listen ", kBalancer,
                         "; http2 on; location / { grpc_pass grpc://replicas; } } }"));
    if (nginx) return nginx->Signal(SIGHUP);
    nginx.emplace(std::vector<std::string>{ServerProgram("nginx"), "-e", "stderr", "-p", folder, "-c", "nginx.conf"});
    ASSERT_TRUE(Eventually([&] {
      return !TestClient(kBalancer).As("red-key").Ask("Management/ListSessions").contains("code");
    })) << nginx->err();
  }

  TestClient Via(int replica) const { return replicas[replica]->As("red-key"); }

  // One command on a stream of its own.
  static Json Once(const TestClient& client, const std::string& key, const std::string& command,
                   const Json& arguments = Json::object()) {
    return TestStream(client, {{"sessionKey", key}, {"user", "u1"}}).Try(command, arguments);
  }

  // Whether a login went through, with each of its commands on a stream of its own.
  Json LogIn(const TestClient& client, const std::string& key) const {
    for (const auto& [command, arguments] : std::vector<std::pair<std::string, Json>>{
             {"navigate", {{"url", form}}}, {"fill", On("input", {{"text", key}})}, {"click", On("button")}}) {
      if (Json reply = Once(client, key, command, arguments); reply.contains("code") || reply.is_null()) return reply;
    }
    const Json greeting = Once(client, key, "get", On("h1", {{"what", "text"}}));
    return StringAt(greeting, "get", "text") == "Hello " + key ? Once(client, key, "close")
                                                               : Json{{"code", "wrong"}, {"got", greeting}};
  }

  int Opened() const {
    size_t count = 0;
    for (const auto& replica : replicas) count += replica->Logged("session.opened").size();
    return static_cast<int>(count);
  }

  Site site;
  const std::string home = site.Handle(
      "/home", [](const HttpRequest& request) { return HttpReply{"<h1>Hello " + request.query.at("name") + "</h1>"}; });
  const std::string form = site.Page("<form action=/home><input name=name><button>Go</button></form>");
  FakeModel model;
  Valkey valkey;
  Json config = TwoAgents();
  std::vector<std::unique_ptr<TestServer>> replicas;
  const std::string folder = ScratchPath("nginx");
  std::optional<Subprocess> nginx;
};

TEST_F(FleetTest, AnyReplicaAnswers) {
  Start();
  Balance();
  EXPECT_THAT(LogIn(TestClient(kBalancer).As("red-key"), "first"), Succeeds());
  EXPECT_EQ(Opened(), 1);
  int forwarding = 0;
  for (const auto& replica : replicas)
    forwarding += HttpGet(*replica, "/metrics").contains("browserd_forwarded_total 0\n") ? 0 : 1;
  EXPECT_EQ(forwarding, 2);

  const std::string id = StringAt(Once(Via(0), "s", "session_open", {{"url", form}, {"confirmActions", {"submit"}}}),
                                  "session_open", "sessionId");
  model.Queue({ModelReply::Text(R"({"intent": "send", "notes": null, "actions": [{"click": {"selector": "@e2"}}]})")});
  const Json events = Via(1).Ask("Browser/StreamExecute", {{"task", "t"}, {"sessionKey", "s"}, {"user", "u1"}});
  const Json hold = At(events.back(), "result", "pendingAction", "confirmationId");
  ASSERT_TRUE(hold.is_string()) << events;
  EXPECT_THAT(Once(replicas[2]->As(TokenFor(Via(1), "u1")), "s", "confirm", {{"id", hold}}),
              FailsWith("permission_denied"));
  EXPECT_THAT(Once(replicas[2]->As("blue-key"), "s", "confirm", {{"id", hold}}), FailsWith("no_page"));
  EXPECT_THAT(Once(Via(2), "s", "confirm", {{"id", hold}}), Succeeds());
  EXPECT_THAT(Via(1).Ask("Management/ListLogs", {{"session", id}, {"limit", 1}}),
              Has(R"([{"details": {"command": "confirm"}}])"));
  EXPECT_THAT(Via(2).Ask("Management/ListSessions"), Has(R"({"sessions": [{"sessionKey": "s"}]})"));
  EXPECT_THAT(Via(1).Ask("Management/CloseSession", {{"id", id}}), Succeeds());
  EXPECT_THAT(Once(Via(2), "s", "snapshot"), FailsWith("session_lost", "closed"));

  const std::string token = TokenFor(Via(0), "u1");
  ASSERT_THAT(Once(Via(0), "t", "session_open"), Succeeds());
  EXPECT_THAT(Via(1).Ask("Management/EraseUser", {{"user", "u1"}}), Has(R"({"sessionsClosed": 1})"));
  EXPECT_EQ(Via(2).Ask("Management/ListLogs", {{"user", "u1"}}), Json::array());
  EXPECT_THAT(replicas[2]->As(token).Ask("Management/ListSessions"), FailsWith("unauthenticated"));
  EXPECT_THAT(NewReplica()->As(token).Ask("Management/ListSessions"), FailsWith("unauthenticated"));
}

TEST_F(FleetTest, OrderFilesCancellationAndTlsCrossReplicas) {
  const std::string certificate = MakeCertificate();
  config["tls"] = {{"certFile", certificate}, {"keyFile", certificate}, {"clientCaFile", certificate}};
  Start(2);
  const std::string pem = Contents(certificate);
  const auto at = [&](int replica) {
    return TestClient(replicas[replica]->address(), {}, grpc::SslCredentials({pem, pem, pem})).As("red-key");
  };
  ASSERT_THAT(Once(at(0), "s", "navigate", {{"url", site.Page("<input type=file>")}}), Succeeds());
  {
    TestStream far(at(1), {{"sessionKey", "s"}, {"user", "u1"}});
    for (int i = 0; i < 20; ++i)
      far.Write({{"id", "same"}, {"evaluate", {{"script", "window.n = (window.n ?? 0) + 1"}}}});
    for (int i = 1; i <= 20; ++i)
      EXPECT_THAT(far.Read(), Has(DumpJson({{"id", "same"}, {"evaluate", {{"result", i}}}})));
    far.Write(
        {{"id", "u"}, {"more", true}, {"upload", On("input", {{"files", {{{"name", "a.txt"}, {"data", "YWJj"}}}}})}});
    far.Write({{"id", "u"}, {"upload", {{"files", {{{"data", "ZGVm"}}}}}}});
    EXPECT_THAT(far.Read(), Succeeds());
    EXPECT_EQ(far.Eval("document.querySelector('input').files[0].text()"), "abcdef");
    far.Write({{"timeoutMs", 900'000}, {"navigate", {{"url", site.Url("/_/silent")}}}});
    ASSERT_TRUE(Eventually([&] { return site.Hits("/_/silent") == 1; }));
  }
  EXPECT_THAT(Once(at(0), "s", "evaluate", {{"script", "n"}}), Has(R"({"evaluate": {"result": 20}})"));
}

TEST_F(FleetTest, ReplicasRacingForAKeyMakeOneSession) {
  Start();
  for (const char* key : {"a", "b", "c"}) {
    std::vector<std::future<Json>> racers(3);
    for (int i = 0; i < 3; ++i) racers[i] = std::async([&, i] { return Once(Via(i), key, "session_open"); });
    for (auto& racer : racers) EXPECT_THAT(racer.get(), Succeeds());
  }
  EXPECT_EQ(Opened(), 3);
}

TEST_F(FleetTest, AKilledReplicaTakesOnlyItsOwnSessionsAndFreesItsQuota) {
  config["agents"][0]["maxSessions"] = 2;
  Start();
  ASSERT_THAT(Once(Via(0), "doomed", "navigate", {{"url", form}}), Succeeds());
  ASSERT_THAT(Once(Via(1), "safe", "navigate", {{"url", form}}), Succeeds());
  EXPECT_THAT(Via(2).ReadUrl(form), FailsWith("session_cap"));
  TestStream stream(Via(2), {{"user", "u1"}});
  stream.Write({{"sessionKey", "doomed"}, {"navigate", {{"url", site.Url("/_/silent")}}}});
  ASSERT_TRUE(Eventually([&] { return site.Hits("/_/silent") == 1; }));
  replicas[0]->process().Signal(SIGKILL);
  replicas[0]->process().Wait();
  EXPECT_THAT(Once(Via(2), "safe", "snapshot"), Succeeds());
  EXPECT_THAT(stream.Read(), FailsWith("session_lost", "replica_lost"));
  EXPECT_THAT(stream.Try("snapshot", Json::object(), {{"sessionKey", "safe"}}), Succeeds());
  EXPECT_TRUE(Eventually([&] { return !Via(2).ReadUrl(form).contains("code"); }));
  EXPECT_THAT(Once(Via(1), "doomed", "navigate", {{"url", form}}), FailsWith("session_lost"));
  EXPECT_THAT(LogIn(Via(2), "doomed"), Succeeds());
}

TEST_F(FleetTest, ARollingRestartUnderLoadFailsNothing) {
  config["shutdownGraceSeconds"] = 25;
  Start();
  Balance();
  const TestClient client = TestClient(kBalancer).As("red-key");
  std::atomic<int> reads = 0;
  std::atomic<int> logins = 0;
  {
    const std::jthread reading([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++reads) ASSERT_THAT(client.ReadUrl(form), Succeeds());
    });
    const std::jthread logging_in([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++logins) ASSERT_THAT(LogIn(client, absl::StrCat("k", logins.load())), Succeeds());
    });
    for (int i = 0; i < 3; ++i) {
      const std::string key = absl::StrCat("held", i);
      ASSERT_THAT(Once(Via(i), key, "navigate", {{"url", form}}), Succeeds());
      replicas[i]->process().Signal(SIGTERM);
      ASSERT_TRUE(Eventually([&] { return HttpGet(*replicas[i], "/readyz").starts_with("503"); }));
      Balance();
      // It passes new work on, and still serves its own.
      EXPECT_THAT(Via(i).ReadUrl(form, {{"sessionKey", "passed-on"}}), Succeeds());
      EXPECT_THAT(LogIn(Via(i), key + "-new"), Succeeds());
      EXPECT_THAT(replicas[i]->process().err(), Not(HasSubstr(key + "-new")));
      EXPECT_THAT(LogIn(client, key), Succeeds());
      EXPECT_EQ(replicas[i]->process().Wait(), 0);
      replicas[i] = NewReplica();
      Balance();
    }
  }
  EXPECT_GT(reads, 3);
  EXPECT_GT(logins, 3);
  for (const auto& replica : replicas) replica->process().Signal(SIGINT);
  for (const auto& replica : replicas) replica->process().Wait();
}

TEST_F(FleetTest, WhileTheStoreIsDownWorkInHandGoesOn) {
  config["agents"][0]["maxSessions"] = 5;
  Start(2);
  ASSERT_THAT(Once(Via(0), "s", "navigate", {{"url", form}}), Succeeds());
  ASSERT_THAT(Once(Via(1), "s", "snapshot"), Succeeds());
  valkey.Stop();
  EXPECT_THAT(Via(1).ReadUrl(form, {{"user", "u1"}}), Succeeds());
  for (const int replica : {0, 1}) EXPECT_THAT(Once(Via(replica), "s", "snapshot"), Succeeds());
  EXPECT_THAT(Once(Via(1), "new", "session_open"), FailsWith("store_unavailable"));
  EXPECT_THAT(Via(0).Ask("Management/ListLogs"), FailsWith("store_unavailable"));
  EXPECT_THAT(HttpGet(*replicas[0], "/readyz"), StartsWith("200"));
  valkey.Restart();
  EXPECT_TRUE(Eventually([&] { return Via(1).Ask("Management/ListSessions").value("sessions", Json()).size() == 1; }));
  EXPECT_THAT(LogIn(Via(1), "s"), Succeeds());
  EXPECT_EQ(Opened(), 2);
}

TEST(DrainTest, ALoneServerServesItsSessionsUntilTheGraceEnds) {
  Site site;
  TestServer server(Json{{"shutdownGraceSeconds", 3}});
  TestStream stream(server);
  stream.Do("navigate", {{"url", site.Page("<p>here")}});
  server.process().Signal(SIGTERM);
  ASSERT_TRUE(Eventually([&] { return HttpGet(server, "/readyz").starts_with("503"); }));
  EXPECT_EQ(stream.TextOf("p"), "here");
  EXPECT_THAT(server.ReadUrl(site.Page("x")), FailsWith("BROWSER_UNAVAILABLE"));
  EXPECT_THAT(stream.Try("wait", {{"ms", 20'000}}), FailsWith("BROWSER_UNAVAILABLE"));
  EXPECT_EQ(server.process().Wait(), 0);
}

}  // namespace

}  // namespace browserd::testing
