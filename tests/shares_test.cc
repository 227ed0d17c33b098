// One agent's limits, which leave the others alone.

#include <sys/resource.h>

#include <future>

#include "tests/support/agents_fixture.h"
#include "tests/support/files.h"

namespace browserd::testing {

namespace {

constexpr const char* kFinish = R"({"intent": "end", "notes": null, "actions": [{"finish": {"answer": "ok"}}]})";

TEST(SharesTest, SessionsAreLimitedByAgentAndByBrowser) {
  Site site;
  const TestServer server(
      TwoAgents({{"maxSessions", 2}, {"browsers", {{{"name", "one"}, {"maxConcurrentSessions", 1}}}}}));
  const TestClient red = server.As("red-key");
  ASSERT_THAT(red.Ask("Management/PutBrowser", {{"settings", {{"name", "copy"}}}, {"basedOn", "one"}}), Succeeds());
  TestStream stream(red);
  const auto open = [&](const std::string& key, const std::string& browser) {
    return stream.Try("session_open", Json::object(), {{"sessionKey", key}, {"browser", browser}});
  };
  EXPECT_THAT(open("a", "one"), Succeeds());
  EXPECT_THAT(open("b", "one"), AllOf(FailsWith("session_cap", "quota"), Has(R"({"retryAfterMs": 1000})")));
  EXPECT_THAT(open("b", "copy"), FailsWith("session_cap"));
  EXPECT_THAT(open("b", ""), Succeeds());
  EXPECT_THAT(red.ReadUrl(site.Page("x")), FailsWith("session_cap"));
  EXPECT_THAT(stream.Try("window_new", Json::object(), {{"sessionKey", "b"}}), FailsWith("session_cap"));
  EXPECT_THAT(server.As("blue-key").ReadUrl(site.Page("x")), Succeeds());
  stream.Try("close", Json::object(), {{"sessionKey", "a"}});
  EXPECT_THAT(open("c", "copy"), Succeeds());
}

TEST(SharesTest, OneAgentCannotTakeEverySessionNorTheProcessor) {
  Site site;
  Json config = TwoAgents();
  config["pool"] = {{"maxSessions", 6}, {"queueTimeoutMs", 100}, {"warmSessions", 0}};
  TestServer server(config);
  TestStream greedy(server.As("red-key"));
  int opened = 0;
  while (!greedy.Try("session_open", Json::object(), {{"sessionKey", absl::StrCat(opened)}}).contains("code")) ++opened;
  EXPECT_EQ(opened, 4);
  EXPECT_TRUE(Eventually([&] {
    const std::vector<pid_t> pages = Descendants(server.process().pid(), "--type=renderer");
    return !pages.empty() && std::ranges::all_of(pages, [](pid_t pid) { return getpriority(PRIO_PROCESS, pid) > 10; });
  }));
  EXPECT_THAT(server.As("blue-key").ReadUrl(site.Page("x")), Succeeds());
}

TEST(SharesTest, ARequestPastTheRateIsToldWhenToRetry) {
  const TestServer server(TwoAgents({{"maxRequestsPerSecond", 0.01}}));
  const TestClient red = server.As("red-key");
  EXPECT_THAT(red.Ask("Management/ListSessions"), Succeeds());
  TestStream stream(red);
  for (const Json& refused : {red.Ask("Management/ListSessions"), red.ReadUrl("http://127.0.0.1:1/"),
                              red.Ask("Browser/Execute", {{"task", "t"}}), stream.Try("health")}) {
    EXPECT_THAT(refused, FailsWith("rate_limited"));
    EXPECT_GT(IntAt(refused, "retryAfterMs"), 30'000);
  }
  stream.Do("close");
  EXPECT_THAT(server.As("blue-key").Ask("Management/ListSessions"), Succeeds());
}

TEST(SharesTest, TheDaysSpendIsCappedAcrossRunsAndRestarts) {
  Site site;
  FakeModel model;
  model.Respond([](const std::string&) {
    ModelReply reply = ModelReply::Text(kFinish);
    reply.patch = {{"usage", {{"prompt_tokens", 30'000}, {"completion_tokens", 0}}}};
    return reply;
  });
  Json config = TwoAgents({{"maxUsdPerDay", 0.06}});
  config.update(model.Config());
  config["dataDir"] = ScratchPath("data");
  const Json task = {{"task", "t"}, {"startUrl", site.Page("x")}, {"noReplay", true}};
  {
    const TestServer first(config);
    for (int run = 0; run < 2; ++run)
      EXPECT_THAT(first.As("red-key").Ask("Browser/Execute", task), Has(R"({"status": "completed"})"));
  }
  const TestServer server(config);
  const Json refused = server.As("red-key").Ask("Browser/Execute", task);
  EXPECT_THAT(refused, AllOf(FailsWith("spend_cap"), Has(R"({"stopReason": "cost_cap"})")));
  EXPECT_GT(IntAt(refused, "retryAfterMs"), 0);
  EXPECT_EQ(model.prompts().size(), 2);
  EXPECT_THAT(server.As("blue-key").Ask("Browser/Execute", task), Has(R"({"status": "completed"})"));
}

TEST(SharesTest, AnAgentHasOnlyItsOwnModels) {
  Site site;
  FakeModel model({ModelReply::Text(kFinish)});
  Json config = TwoAgents({{"models", {"cheap"}}});
  config.update(model.Config());
  config["models"]["cheap"] = config["models"]["fake"];
  config["models"]["cheap"]["model"] = "the-cheap-one";
  const TestServer server(config);
  const TestClient red = server.As("red-key");
  EXPECT_THAT(red.Ask("Browser/Execute", {{"task", "t"}, {"model", "fake"}}), FailsWith("MODEL_NOT_AVAILABLE"));
  TestStream stream(red);
  stream.Do("navigate", {{"url", site.Page("x")}});
  EXPECT_THAT(stream.Try("extract", {{"instruction", "i"}, {"model", "fake"}}), FailsWith("MODEL_NOT_AVAILABLE"));
  EXPECT_THAT(red.Ask("Browser/Execute", {{"task", "t"}, {"startUrl", site.Page("x")}}), Succeeds());
  EXPECT_EQ(model.prompts().at(0).body["model"], "the-cheap-one");
}

TEST(SharesTest, LoadsToOneHostTakeTurns) {
  Site site;
  const TestServer server(Json{{"maxLoadsPerHost", 1}});
  grpc::ClientContext holding;
  auto first = std::async([&] { return server.Read({{"url", site.Url("/_/silent")}}, &holding); });
  ASSERT_TRUE(Eventually([&] { return site.Hits("/_/silent") == 1; }));
  const std::string url = site.Add("/second", {"second"});
  EXPECT_THAT(server.ReadUrl(url, {{"timeoutMs", 1000}}), FailsWith("rate_limited", "host"));
  EXPECT_THAT(TestStream(server).Try("navigate", {{"url", url}}, {{"timeoutMs", 2000}}), FailsWith("rate_limited"));
  EXPECT_EQ(site.Hits("/second"), 0);
  EXPECT_THAT(server.ReadUrl(site.UrlAt("localhost", "/second")), Succeeds());
  auto waiting = std::async([&] { return server.ReadUrl(url); });
  holding.TryCancel();
  EXPECT_THAT(first.get(), FailsWith("cancelled"));
  EXPECT_THAT(waiting.get(), Succeeds());
}

}  // namespace

}  // namespace browserd::testing
