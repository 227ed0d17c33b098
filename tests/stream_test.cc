// Sessions on the Command stream: keys, order, limits and faults.
#include <absl/strings/str_split.h>

#include <csignal>

#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

using StreamTest = SessionTest;

TEST_F(StreamTest, EveryCommandThatNeedsAPageSaysSo) {
  const auto& commands = *v1::CommandRequest::descriptor()->FindOneofByName("command");
  const std::set<std::string_view> others = {"health", "close", "session_open", "navigate"};
  int without_page = 0;
  for (int i = 0; i < commands.field_count(); ++i) {
    if (others.contains(commands.field(i)->name())) continue;
    const Json reply = Try(std::string(commands.field(i)->name()));
    EXPECT_THAT(reply, AllOf(::testing::AnyOf(FailsWith("no_page"), Text("error", HasSubstr("is required"))),
                             Text("engine", "none")));
    without_page += static_cast<int>(StringAt(reply, "code") == "no_page");
  }
  EXPECT_GT(without_page, 0);
  EXPECT_THAT(Do("health"), AllOf(Has(R"({"ok": true})"), Text("version", HasSubstr("Chrome"))));
  EXPECT_THAT(Do("close"), Has(R"({"closed": true})"));
}

TEST_F(StreamTest, AKeyedSessionOutlivesItsStreamAndBelongsToItsUser) {
  const Json opened =
      TestStream(SharedServer())
          .Do("session_open", {{"generateKey", true}, {"url", site.Page("<p>kept</p>")}, {"idleTimeoutSeconds", 9999}});
  EXPECT_THAT(opened, AllOf(Has(R"({"launched": true, "idleTimeoutSeconds": 120})"),
                            Text("expiresAt", ::testing::EndsWith("Z"))));
  const Json key = At(opened, "sessionKey");
  TestStream resumed(SharedServer(), {{"sessionKey", key}});
  EXPECT_EQ(resumed.Try("get", On("p", {{"what", "text"}}), {{"id", "1"}}),
            R"({"id": "1", "engine": "cloud", "get": {"text": "kept"}})"_json);
  EXPECT_THAT(resumed.Do("session_open"), Has(R"({"reused": true, "launched": false})"));
  EXPECT_THAT(resumed.Try("snapshot", Json::object(), {{"user", "other"}}), FailsWith("no_page"));
  resumed.Do("close");
  EXPECT_THAT(resumed.Try("snapshot"), FailsWith("no_page"));
}

TEST_F(StreamTest, AStreamsOwnSessionEndsWithIt) {
  TestStream(SharedServer()).Do("navigate", {{"url", site.Page("a<script>fetch('/_/hang')</script>")}});
  EXPECT_TRUE(Eventually([&] { return site.open_connections() == 0; }));
}

TEST_F(StreamTest, OneSessionKeepsItsOrderWhileOthersRunBesideIt) {
  stream.Write({{"sessionKey", "slow"}, {"id", "slow"}, {"navigate", {{"url", site.Url("/_/silent")}}}});
  stream.Write({{"id", "open"}, {"navigate", {{"url", site.Page("<input>")}}}});
  for (int i = 0; i < 10; ++i)
    stream.Write({{"id", absl::StrCat(i)}, {"type", On("input", {{"text", absl::StrCat(i)}})}});
  EXPECT_THAT(stream.Read(), Text("id", "open"));
  for (int i = 0; i < 10; ++i) EXPECT_THAT(stream.Read(), Text("id", absl::StrCat(i)));
  EXPECT_EQ(stream.Eval("document.querySelector('input').value"), "0123456789");
  TestStream(SharedServer(), {{"sessionKey", "slow"}}).Do("close");
  EXPECT_THAT(stream.Read(), AllOf(Text("id", "slow"), FailsWith("session_lost", "closed")));
}

TEST_F(StreamTest, CloseAndCancellationGetPastAHangingCommand) {
  Open("a");
  stream.Write({{"wait", {{"ms", 600'000}}}});
  stream.Write({{"close", Json::object()}});
  EXPECT_THAT(stream.Read(), FailsWith("session_lost"));
  EXPECT_THAT(stream.Read(), Has(R"({"close": {"closed": true}})"));
  {
    TestStream leaving(SharedServer(), {{"sessionKey", "left"}});
    leaving.Do("navigate", {{"url", site.Page("<p>still here</p>")}});
    leaving.Write({{"wait", {{"ms", 600'000}}}});
  }
  EXPECT_EQ(TestStream(SharedServer(), {{"sessionKey", "left"}}).TextOf("p"), "still here");
}

TEST_F(StreamTest, AnIdleSessionIsLostAndSaysSo) {
  const Json opened = Do("session_open", {{"idleTimeoutSeconds", 1}});
  Do("wait", {{"ms", 1500}});
  Do("snapshot");
  const Json closed = {{"session", At(opened, "sessionId")}, {"cause", "idle"}};
  ASSERT_TRUE(Eventually([&] {
    return ::testing::Value(SharedServer().Logged("session.closed"), ::testing::Contains(Has(closed.dump())));
  }));
  EXPECT_THAT(Try("snapshot"), FailsWith("session_lost", "idle"));
  Open("<p>again</p>");
  EXPECT_EQ(stream.TextOf("p"), "again");
}

TEST_F(StreamTest, AFrozenPageCostsOnlyItsOwnSession) {
  TestStream other(SharedServer());
  other.Do("navigate", {{"url", site.Page("<p>well</p>")}});
  Open("<button onclick='for (;;);'>a</button>");
  EXPECT_THAT(stream.Try("click", On("button"), {{"timeoutMs", 3000}}), FailsWith("timeout", "page_frozen"));
  EXPECT_EQ(other.TextOf("p"), "well");
  Open("<p>thawed</p>");
  EXPECT_EQ(stream.TextOf("p"), "thawed");
}

TEST(StreamFaultTest, ACrashedPageCostsOnlyItsOwnSession) {
  const TestServer server(R"({"pool": {"maxPageMemoryMb": 200}})"_json);
  Site site;
  TestStream hog(server);
  TestStream other(server);
  for (TestStream* stream : {&hog, &other}) stream->Do("navigate", {{"url", site.Page("<p>well</p>")}});
  EXPECT_THAT(hog.Try("evaluate", {{"script", "a = new Uint8Array(4e8).fill(1); new Promise(() => {})"}}),
              FailsWith("session_lost", "crashed"));
  EXPECT_EQ(other.TextOf("p"), "well");
  hog.Do("navigate", {{"url", site.Page("a")}});
}

TEST(StreamFaultTest, AClientThatStopsReadingStopsItsCommands) {
  const TestServer server;
  Site site;
  TestStream stream(server);
  stream.Do("navigate", {{"url", site.Page("a")}});
  constexpr int kCommands = 150;
  for (int i = 0; i < kCommands; ++i)
    stream.Write({{"evaluate", {{"script", "'x'.repeat(1e6)"}, {"maxChars", 1'000'000}}}});
  size_t done = 0;
  ASSERT_TRUE(Eventually([&] {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return std::exchange(done, server.Logged("command").size()) == server.Logged("command").size();
  }));
  EXPECT_LT(done, kCommands / 2);
  for (int i = 0; i < kCommands; ++i) ASSERT_THAT(stream.Read(), Succeeds());
}

TEST_F(StreamTest, BadLinesGetErrorsInOrderAndTheSessionGoesOn) {
  const std::string lines =
      absl::StrCat("\xEF\xBB\xBF", Json{{"id", 1}, {"navigate", {{"url", site.Page("<input><p>fine</p>")}}}}.dump(),
                   "\r\n\n{not json\n", R"({"id": "3", "fly": {}})", "\n", R"({"id": "4", "click": {"selector": 5}})",
                   "\n[]\n{}\n", Json{{"fill", On("input", {{"text", std::string(5'000'000, 'x')}})}}.dump(), "\n",
                   R"({"screenshot": {"path": "/no/such/folder.png"}})", "\n",
                   R"({"id": "last", "get": {"what": "text", "selector": "p"}})");
  const Finished run = RunProgram({kBrowserd, "command", "--allow-private-host", "127.0.0.1"}, lines);
  std::vector<Json> replies;
  for (const std::string_view line : absl::StrSplit(run.out, '\n', absl::SkipEmpty()))
    replies.push_back(Json::parse(line));
  const auto wrong = [](const char* cause) {
    return AllOf(FailsWith("invalid_argument"), Text("error", HasSubstr(cause)));
  };
  EXPECT_THAT(replies, ::testing::ElementsAre(Has(R"({"id": 1, "code": null})"), wrong("not valid JSON"),
                                              AllOf(wrong("fly"), Text("id", "3")), wrong("click.selector"),
                                              wrong("object"), wrong("no command"), wrong("limit"), wrong("path"),
                                              Has(R"({"id": "last", "get": {"text": "fine"}})")));
  EXPECT_EQ(run.status, 1);
}

TEST(StreamFaultTest, SigtermAnswersAndEndsOpenStreams) {
  TestServer server;
  TestStream stream(server);
  stream.Do("session_open");
  stream.Write({{"wait", {{"ms", 600'000}}}});
  TestStream(server).Do("health");
  server.process().Signal(SIGTERM);
  EXPECT_THAT(stream.Read(), FailsWith("BROWSER_UNAVAILABLE"));
  EXPECT_EQ(server.process().Wait(), 0);
}

}  // namespace
}  // namespace browserd::testing
