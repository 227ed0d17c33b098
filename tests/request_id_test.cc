// A repeated requestId acts once, and runs are counted, across restarts and replicas.
#include <csignal>
#include <future>

#include "tests/support/run_fixture.h"
#include "tests/support/valkey.h"

namespace browserd::testing {
namespace {

class RequestIdTest : public RunTest {
 protected:
  RequestIdTest() { Script(R"([{"finish": {"answer": "planted-answer"}}])"_json); }

  std::unique_ptr<TestServer> ServerOn(const Json& store) {
    Json config = model.Config();
    config.update(store);
    return std::make_unique<TestServer>(config, std::vector{absl::StrCat("BROWSERD_SECRET_KEY=", kSecretKey)});
  }

  static Json ExecuteOn(const TestServer& replica, const Json& task) { return replica.Ask("Browser/Execute", task); }

  const Json folder = {{"dataDir", ScratchPath("data")}};
  const Json request = {
      {"task", "Order"}, {"user", "ann"}, {"requestId", "once"}, {"startUrl", site.Add("/start", {.body = "a"})}};
};

TEST_F(RequestIdTest, AResultOutlastsARestartUntilItsUserIsErased) {
  server = ServerOn(folder);
  const Json first = Execute(request);
  ASSERT_THAT(first, Has(R"({"answer": "planted-answer"})"));
  server.reset();
  server = ServerOn(folder);
  EXPECT_EQ(Execute(request), first);
  EXPECT_EQ(site.Hits("/start"), 1);
  Json changed = request;
  changed["task"] = "Cancel";
  EXPECT_THAT(Execute(changed), FailsWith("invalid_argument"));
  changed["user"] = "bob";
  EXPECT_THAT(Execute(changed), Succeeds());
  EXPECT_EQ(site.Hits("/start"), 2);

  ASSERT_THAT(server->Ask("Management/EraseUser", {{"user", "ann"}}), Succeeds());
  EXPECT_THAT(Execute(request), Succeeds());
  EXPECT_EQ(site.Hits("/start"), 3);
}

TEST_F(RequestIdTest, ARunThatDiedWithItsServerIsNotRepeated) {
  server = ServerOn(folder);
  model.Queue({ModelReply::Stall()});
  auto first = std::async(std::launch::async, [&] { return Execute(request); });
  EXPECT_TRUE(Eventually([&] { return !model.prompts().empty(); }));
  server->process().Signal(SIGKILL);
  server->process().Wait();
  first.wait();
  server = ServerOn(folder);
  EXPECT_THAT(Execute(request), AllOf(FailsWith("session_lost"), Text("error", HasSubstr("new requestId"))));
  EXPECT_EQ(site.Hits("/start"), 1);
}

TEST_F(RequestIdTest, ARepeatOnAnotherReplicaWaitsForTheFirstRun) {
  const Valkey valkey;
  const auto one = ServerOn({{"store", valkey.url()}});
  const auto other = ServerOn({{"store", valkey.url()}});
  Script(R"([{"wait": {"ms": 500}}, {"finish": {"answer": "planted-answer"}}])"_json);
  auto first = std::async(std::launch::async, [&] { return ExecuteOn(*one, request); });
  const Json repeated = ExecuteOn(*other, request);
  EXPECT_THAT(repeated, Has(R"({"answer": "planted-answer", "steps": 2})"));
  EXPECT_EQ(first.get(), repeated);
  EXPECT_EQ(site.Hits("/start"), 1);
  EXPECT_FALSE(valkey.Save().contains("planted-answer"));
}

TEST_F(RequestIdTest, NothingIsKeptOfARunWhoseUserIsErasedMeanwhile) {
  const Valkey valkey;
  server = ServerOn({{"store", valkey.url()}});
  model.Queue({ModelReply::Stall()});
  auto first = std::async(std::launch::async, [&] { return Execute(request); });
  EXPECT_TRUE(Eventually([&] { return !model.prompts().empty(); }));
  EXPECT_THAT(valkey.Run({"KEYS", "*"}), HasSubstr("results"));
  EXPECT_THAT(server->Ask("Management/EraseUser", {{"user", "ann"}}), Succeeds());
  EXPECT_THAT(first.get(), FailsWith("session_lost"));
  EXPECT_THAT(valkey.Run({"KEYS", "*"}), AllOf(Not(HasSubstr("results")), Not(HasSubstr("replays"))));
}

TEST_F(RequestIdTest, AUserHasThreeRunsInTheWholeFleet) {
  const Valkey valkey;
  server = ServerOn({{"store", valkey.url()}});
  const auto other = ServerOn({{"store", valkey.url()}});
  const Json finished = Execute(request);
  model.Queue({ModelReply::Stall(), ModelReply::Stall(), ModelReply::Stall()});
  const Json task = {{"task", "Wait"}, {"user", "ann"}};
  std::array<grpc::ClientContext, 3> contexts;
  std::vector<std::future<Json>> runs;
  runs.reserve(contexts.size());
  for (auto& context : contexts)
    runs.push_back(std::async(std::launch::async, [&] { return Execute(task, &context); }));
  EXPECT_TRUE(Eventually([&] { return model.prompts().size() == 4; }));
  EXPECT_THAT(ExecuteOn(*other, task), Has(R"({"code": "BROWSER_EXECUTE_CONCURRENCY", "retryAfterMs": 5000})"));
  EXPECT_EQ(ExecuteOn(*other, request), finished);
  for (grpc::ClientContext& context : contexts) context.TryCancel();
  EXPECT_TRUE(Eventually([&] { return !ExecuteOn(*other, task).contains("code"); }));
}

TEST_F(RequestIdTest, WithoutAStoreOnlyARunThatHasAnIdIsRefused) {
  server = ServerOn({{"dataDir", WriteScratch("a-file", "") + "/data"}});
  EXPECT_THAT(Execute(request), FailsWith("store_unavailable"));
  EXPECT_EQ(site.Hits("/start"), 0);
  Json without = request;
  without.erase("requestId");
  EXPECT_THAT(Execute(without), Has(R"({"status": "completed"})"));
}

}  // namespace
}  // namespace browserd::testing
