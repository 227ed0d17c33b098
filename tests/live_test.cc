// Links to the live view, and what a viewer can see and do through Live/Watch.
#include <absl/strings/str_cat.h>
#include <grpcpp/support/sync_stream.h>

#include <future>

#include "browserd/v1/live.pb.h"
#include "tests/support/run_fixture.h"
#include "tests/support/valkey.h"

namespace browserd::testing {
namespace {

using ::testing::StartsWith;

constexpr const char* kForm = R"html(<title>Sign in</title><body style="height:3000px;margin:0">
    <form action=/cases/gauge.html><input id=code name=q style="position:fixed;left:0;top:0;width:200px;height:50px">
    <button id=go style="position:fixed;left:0;top:100px;width:200px;height:50px">Send</button></form>
    <a href=/cases/ledger.html target=_blank style="position:fixed;left:0;top:200px;font-size:40px">Ledger</a>)html";

// A Watch stream.
class Watcher {
 public:
  Watcher(const TestServer& server, const std::string& token, const Json& start = Json::object())
      : channel_(grpc::CreateChannel(server.address(), grpc::InsecureChannelCredentials())) {
    context.AddMetadata("authorization", "Bearer " + token);
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(60));
    stream_.reset(grpc::internal::ClientReaderWriterFactory<v1::WatchRequest, v1::WatchEvent>::Create(
        channel_.get(), {"/browserd.v1.Live/Watch", grpc::internal::RpcMethod::BIDI_STREAMING}, &context));
    Send({{"start", start}});
  }
  ~Watcher() { context.TryCancel(); }

  void Send(const Json& request) { stream_->Write(Parse<v1::WatchRequest>(request)); }
  void Input(const std::string& kind, const Json& value) { Send({{"input", {{kind, value}}}}); }
  void Click(int x, int y) {
    for (const char* kind : {"down", "up"}) Input(kind, {{"x", x}, {"y", y}});
  }

  // The next event of this kind that includes `wanted`, or else how the stream ended.
  Json Await(const std::string& kind, const char* wanted = "{}") {
    for (v1::WatchEvent event; stream_->Read(&event);) {
      frames += event.has_frame() ? 1 : 0;
      if (Json found = At(ToJson(event), kind); Includes(found, Json::parse(wanted))) return found;
    }
    return ReplyJson(stream_->Finish(), v1::WatchEvent());
  }

  void TakeOver() {
    Send({{"takeOver", true}});
    ASSERT_THAT(Await("state", R"({"control": "you"})"), Succeeds());
  }

  grpc::ClientContext context;
  int frames = 0;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::WatchRequest, v1::WatchEvent>> stream_;
};

class LiveTest : public ::testing::Test {
 protected:
  void SetUp() override { stream.Do("navigate", {{"url", site.Add("/form", {.body = kForm})}}); }
  void TearDown() override { stream.Do("close"); }

  Json Link(Json request) {
    request["sessionKey"] = "watched";
    return server.Ask("Live/CreateLiveUrl", request);
  }
  std::string Token(bool control) { return StringAt(Link({{"control", control}}), "token"); }

  TestServer& server = SharedServer();
  Site site;
  TestStream stream{server, {{"sessionKey", "watched"}}};
};

TEST_F(LiveTest, ShowsThePageItsRowsAndItsEnd) {
  const Json link = Link(Json::object());
  EXPECT_THAT(StringAt(link, "url"), ::testing::EndsWith("/live#" + StringAt(link, "token")));
  Watcher watcher(server, StringAt(link, "token"));
  EXPECT_THAT(watcher.Await("row", R"({"event": "session.opened"})"), Succeeds());
  EXPECT_THAT(Watcher(server, Token(false)).Await("state", R"({"title": "Sign in"})"), Has(R"({"mayControl": false})"));
  EXPECT_THAT(Watcher(server, Token(false)).Await("frame"),
              AllOf(Has(R"({"width": 1280})"), Text("image", StartsWith("/9j/"))));
  stream.Do("hover", On("#go"));
  EXPECT_THAT(watcher.Await("row", R"({"details": {"command": "hover"}})"), Succeeds());
  stream.Do("close");
  EXPECT_THAT(watcher.Await("row", R"({"event": "session.closed"})"), Succeeds());
  EXPECT_THAT(watcher.Await("failure"), FailsWith("session_lost"));
}

TEST_F(LiveTest, ALinkIsForOneSessionAndNothingElse) {
  TestStream other(server);
  other.Do("navigate", {{"url", site.Url("/form")}});
  const std::string other_id = StringAt(server.Logged("session.opened").back(), "session");
  const std::string token = Token(true);
  EXPECT_THAT(Watcher(server, token, {{"session", other_id}}).Await("state"), FailsWith("permission_denied"));
  for (const char* method : {"Live/CreateLiveUrl", "Management/ListSessions", "Browser/Read"}) {
    EXPECT_THAT(server.As(token).Ask(method, Json::object()), FailsWith("permission_denied")) << method;
  }
  std::string forged = token;
  forged[forged.size() / 2] ^= 1;
  EXPECT_THAT(Watcher(server, forged).Await("state"), FailsWith("unauthenticated"));
  // A stream's own session has no key, and is linked to by its id.
  const Json link = server.Ask("Live/CreateLiveUrl", {{"session", other_id}});
  EXPECT_EQ(StringAt(Watcher(server, StringAt(link, "token")).Await("state"), "session"), other_id);
  EXPECT_THAT(server.Ask("Live/CreateLiveUrl", {{"session", "none"}}), FailsWith("not_found"));
}

TEST_F(LiveTest, AnExpiredLinkEndsItsViewAndOpensNoOther) {
  const std::string token = StringAt(Link({{"ttlSeconds", 2}, {"control", true}}), "token");
  Watcher watcher(server, token);
  watcher.Send({{"takeOver", true}});
  EXPECT_THAT(watcher.Await("step"), FailsWith("unauthenticated"));
  EXPECT_THAT(Watcher(server, token).Await("state"), FailsWith("unauthenticated"));
  EXPECT_EQ(stream.Eval("document.title"), "Sign in");
}

TEST_F(LiveTest, ALinkForWatchingCannotAct) {
  stream.Do("focus", On("#code"));
  Watcher watcher(server, Token(false));
  for (const Json& request :
       Json::parse(R"([{"takeOver": true}, {"input": {"key": "a"}}, {"approve": "c"}, {"deny": "c"}])")) {
    watcher.Send(request);
    EXPECT_THAT(watcher.Await("failure"), FailsWith("permission_denied", "watch_only")) << request;
  }
  EXPECT_EQ(stream.Eval("code.value"), "");
}

TEST_F(LiveTest, PassesInputOnlyWhileTakenOverAndHoldsOffEveryoneElse) {
  Watcher watcher(server, Token(true));
  watcher.Input("key", "x");
  EXPECT_THAT(watcher.Await("failure"), FailsWith("invalid_argument", "not_taken_over"));
  watcher.TakeOver();
  Watcher second(server, Token(true));
  second.Send({{"takeOver", true}});
  EXPECT_THAT(second.Await("failure"), FailsWith("engine_error", "person_in_control"));
  EXPECT_THAT(stream.Try("click", On("#go"), {{"timeoutMs", 200}}), FailsWith("timeout", "person_in_control"));

  stream.Write({{"evaluate", {{"script", "code.value"}}}});
  watcher.Click(20, 20);
  watcher.Input("text", "old");
  for (const char* key : {"Control+a", "Q", "+", "é", "z", "Backspace"}) watcher.Input("key", key);
  watcher.Input("text", " naïve");
  watcher.Input("wheel", {{"x", 500}, {"y", 500}, {"dy", 300}});
  watcher.Input("key", "Control+v");
  EXPECT_THAT(watcher.Await("failure"), FailsWith("unsupported"));
  watcher.Send({{"handBack", true}});
  EXPECT_THAT(DumpJson(stream.Read()), HasSubstr("\"Q+é naïve\""));
  EXPECT_TRUE(Eventually([&] { return stream.Eval("scrollY") == 300; }));
}

TEST_F(LiveTest, WhatAPersonSubmitsIsNeitherHeldNorLogged) {
  stream.Do("session_open", {{"confirmActions", {"submit"}}});
  stream.Do("click", On("#code"));
  Watcher watcher(server, Token(true));
  watcher.TakeOver();
  watcher.Input("text", "marmalade");
  watcher.Input("key", "marmalade");
  EXPECT_THAT(DumpJson(watcher.Await("failure")), Not(HasSubstr("marmalade")));
  watcher.Click(20, 120);
  EXPECT_THAT(DumpJson(watcher.Await("row", R"({"event": "navigation"})")), HasSubstr("gauge.html"));
  // Leaving hands back.
  watcher.context.TryCancel();
  EXPECT_THAT(DumpJson(stream.Do("get", {{"what", "url"}})), HasSubstr("?q=marmalade"));
  EXPECT_THAT(server.process().err(), Not(HasSubstr("marmalade")));
}

TEST_F(LiveTest, FollowsATabThatThePersonOpens) {
  Watcher watcher(server, Token(true));
  watcher.TakeOver();
  watcher.Click(20, 220);
  EXPECT_THAT(watcher.Await("state", R"({"tabs": [{"active": false}, {"active": true}]})"), Succeeds());
  EXPECT_THAT(Watcher(server, Token(false)).Await("frame"), Succeeds());
  watcher.Input("tab", "t1");
  EXPECT_THAT(watcher.Await("state", R"({"tabs": [{"active": true}, {"active": false}]})"), Succeeds());
}

TEST_F(LiveTest, ApprovesAndDeniesThroughTheDispatcher) {
  stream.Do("session_open", {{"confirmActions", {"submit"}}});
  Watcher watcher(server, Token(true));
  for (const std::string answer : {"deny", "approve"}) {
    EXPECT_THAT(stream.Try("click", On("#go")), FailsWith("confirmation_required"));
    const Json id = At(At(watcher.Await("state", R"({"held": [{"target": "Send"}]})"), "held").at(0), "confirmationId");
    watcher.Send({{answer, id}});
    EXPECT_THAT(watcher.Await("state", R"({"held": []})"), Succeeds());
    // The caller's next reply tells it what came of that.
    const Json next = stream.Try("get", {{"what", "title"}});
    EXPECT_EQ(StringAt(next, "effects", "navigation", "url").contains("gauge.html"), answer == "approve");
    watcher.Send({{answer, id}});
    EXPECT_THAT(watcher.Await("failure"), FailsWith("invalid_argument", "unknown_confirmation"));
  }
}

TEST_F(LiveTest, SharesTheScreencastWithTheCommand) {
  Watcher watcher(server, Token(false));
  ASSERT_THAT(watcher.Await("frame"), Succeeds());
  TestStream caster(server, {{"sessionKey", "watched"}});
  caster.Do("screencast", {{"action", "start"}, {"format", "png"}});
  caster.Read();
  EXPECT_THAT(caster.file, StartsWith("\x89PNG"));
  const auto await_format = [&](std::string_view prefix) {
    for (Json frame; !StringAt(frame, "image").starts_with(prefix);)
      ASSERT_THAT(frame = watcher.Await("frame"), Succeeds());
  };
  await_format("iVBOR");
  stream.Do("screencast", {{"action", "stop"}});
  await_format("/9j/");
}

TEST_F(LiveTest, APacedViewerSkipsToTheNewestFrame) {
  stream.Eval("setInterval(() => code.value++, 10)");
  Watcher slow(server, Token(false), {{"paced", true}});
  Watcher fast(server, Token(false));
  for (int i = 0; i < 2; ++i) ASSERT_THAT(slow.Await("frame"), Succeeds());
  for (int i = 0; i < 5; ++i) ASSERT_THAT(fast.Await("frame"), Succeeds());
  stream.Do("set", {{"viewport", {{"width", 600}, {"height", 400}}}});
  ASSERT_THAT(fast.Await("frame", R"({"width": 600})"), Succeeds());
  slow.Send({{"frameSeen", true}});
  EXPECT_THAT(slow.Await("frame"), Has(R"({"width": 600})"));
}

TEST_F(LiveTest, APersonKeepsTheSessionOpenAndWatchingDoesNot) {
  Watcher person(server, Token(true));
  stream.Do("session_open", {{"idleTimeoutSeconds", 2}});
  person.TakeOver();
  person.Click(20, 20);
  TestStream other(server, {{"sessionKey", "idle"}});
  other.Do("session_open", {{"idleTimeoutSeconds", 3}});
  const Json link = server.Ask("Live/CreateLiveUrl", {{"sessionKey", "idle"}});
  EXPECT_THAT(Watcher(server, StringAt(link, "token")).Await("step"), FailsWith("session_lost", "idle"));
  person.Send({{"handBack", true}});
  EXPECT_EQ(stream.Eval("document.activeElement.id"), "code");
}

TEST(LiveLinkTest, WorksThroughAnotherReplica) {
  const Valkey valkey;
  const Json config = {{"store", valkey.url()}, {"pool", {{"warmSessions", 0}}}};
  const std::vector<std::string> environment = {absl::StrCat("BROWSERD_SECRET_KEY=", kSecretKey)};
  const TestServer holder(config, environment);
  const TestServer other(config, environment);
  Site site;
  TestStream stream(holder, {{"sessionKey", "k"}});
  stream.Do("navigate", {{"url", site.Add("/form", {.body = kForm})}});
  {
    Watcher watcher(other,
                    StringAt(other.Ask("Live/CreateLiveUrl", {{"sessionKey", "k"}, {"control", true}}), "token"));
    EXPECT_THAT(watcher.Await("frame"), Succeeds());
    watcher.TakeOver();
    watcher.Click(20, 20);
    watcher.Input("text", "42");
    watcher.Input("tab", "none");
    EXPECT_THAT(watcher.Await("failure"), FailsWith("engine_error", "no_tab"));
  }
  EXPECT_EQ(stream.Eval("code.value"), "42");
}

TEST(LiveLinkTest, HasNoMoreRightsThanItsMaker) {
  const std::string shop_key(32, 's');
  const std::string bank_key(32, 'b');
  const std::string operator_key(32, 'o');
  const TestServer server(Json::parse(R"({"operatorKeyEnv": "OPERATOR", "agents": [
      {"name": "shop", "apiKeyEnv": "SHOP", "browsers": [{"name": "open"}, {"name": "private", "livePreview": false}]},
      {"name": "bank", "apiKeyEnv": "BANK", "browser": true}]})"),
                          {"SHOP=" + shop_key, "BANK=" + bank_key, "OPERATOR=" + operator_key});
  const TestClient shop = server.As(shop_key);
  for (const char* name : {"open", "private"}) {
    shop.Ask("Browser/Command",
             {{"sessionKey", name}, {"browser", name}, {"user", "u1"}, {"session_open", Json::object()}});
  }
  const Json id = At(At(shop.Ask("Management/ListSessions"), "sessions").at(0), "id");
  const auto link = [&](const TestClient& client, bool control) {
    return client.Ask("Live/CreateLiveUrl", {{"session", id}, {"control", control}});
  };
  const auto token = [&](const Json& request) { return shop.Ask("Management/CreateToken", request); };
  EXPECT_THAT(link(shop, true), Succeeds());
  EXPECT_THAT(link(server.As(bank_key), false), FailsWith("not_found"));
  EXPECT_THAT(link(server.As(StringAt(token({{"user", "u2"}}), "token")), false), FailsWith("not_found"));
  const Json brief = token({{"user", "u1"}, {"ttlSeconds", 100}});
  EXPECT_EQ(StringAt(link(server.As(StringAt(brief, "token")), false), "expiresAt"), StringAt(brief, "expiresAt"));
  for (const TestClient& watcher :
       {server.As(StringAt(brief, "token")), server.As(operator_key),
        TestClient(server.address(), {{"authorization", "Bearer " + shop_key}, {"browserd-no-approval", "1"}})}) {
    EXPECT_THAT(link(watcher, true), FailsWith("permission_denied"));
    EXPECT_THAT(Watcher(server, StringAt(link(watcher, false), "token")).Await("state"),
                Has(R"({"mayControl": false})"));
  }
  EXPECT_THAT(shop.Ask("Live/CreateLiveUrl", {{"sessionKey", "private"}, {"user", "u1"}}),
              FailsWith("unsupported", "not_watchable"));
  EXPECT_THAT(Watcher(server, shop_key, {{"session", id}}).Await("state"), FailsWith("permission_denied"));
}

std::string TokenIn(const std::string& url) { return url.substr(url.find('#') + 1); }

using LiveRunTest = RunTest;

TEST_F(LiveRunTest, PausesAndDropsWhatItDecidedBeforeAPersonHadThePage) {
  Serve();
  std::promise<void> thinking;
  std::promise<void> taken;
  model.Respond([&, first = true](const std::string&) mutable {
    const bool is_first = std::exchange(first, false);
    if (is_first) {
      thinking.set_value();
      taken.get_future().wait();
    }
    const Json finish = {{"finish", {{"answer", is_first ? "stale" : "fresh"}}}};
    return ModelReply::Answer({{"intent", "answer"}, {"actions", Json::array({finish})}});
  });
  grpc::ClientContext context;
  const auto events = server->stub().StreamExecute(
      &context, Parse<v1::ExecuteRequest>({{"task", "Look"}, {"startUrl", site.Add("/form", {.body = kForm})}}));
  v1::ExecuteEvent event;
  ASSERT_TRUE(events->Read(&event));
  Watcher watcher(*server, TokenIn(event.live_url()));
  thinking.get_future().wait();
  watcher.TakeOver();
  taken.set_value();
  // The answer has been paid for, and the run does nothing with it.
  for (Json state; NumberAt(state, "costUsd") == 0;)
    ASSERT_THAT(state = watcher.Await("state"), Has(R"({"running": true})"));
  watcher.Click(20, 20);
  watcher.Input("text", "by hand");
  watcher.Send({{"handBack", true}});
  EXPECT_THAT(watcher.Await("step"), Has(R"({"step": 1, "action": "finish"})"));
  while (events->Read(&event)) {
  }
  EXPECT_EQ(event.result().answer(), "fresh");
  EXPECT_FALSE(event.result().has_live_url());
  EXPECT_THAT(LastPrompt(), AllOf(HasSubstr("a person took the page over"), HasSubstr("by hand")));
}

TEST_F(LiveRunTest, ALinkForWatchingGetsNoPictureWhileAVariableIsLegible) {
  Script(R"([{"fill": {"selector": "@textbox Key", "text": "%key%"}}, {"askPerson": {"reason": "Go on"}}])"_json);
  const Json run = RunOn("<input id=key aria-label=Key>", {{"variables", {{"key", "hunter2"}}}});
  const Json session = {{"sessionKey", At(run, "sessionKey")}};
  EXPECT_THAT(Watcher(*server, TokenIn(StringAt(run, "liveUrl"))).Await("frame"), Succeeds());
  Watcher watcher(*server, StringAt(server->Ask("Live/CreateLiveUrl", session), "token"));
  EXPECT_THAT(watcher.Await("failure"), FailsWith("permission_denied", "secret_shown"));
  EXPECT_EQ(watcher.frames, 0);
  TestStream stream(*server, session);
  stream.Eval("key.type = 'password'");
  EXPECT_THAT(watcher.Await("frame"), Succeeds());
  stream.Eval("document.body.append(key.value)");
  EXPECT_THAT(watcher.Await("failure"), FailsWith("permission_denied", "secret_shown"));
}

TEST_F(LiveRunTest, NobodyGetsAPictureOfAStoredPassword) {
  Serve("openai-chat", R"({"browser": {"credentials": ["shop"]}})"_json);
  const std::string form =
      site.Page("<form action=/echo method=post><input name=u><input type=password name=p><button>Go</button></form>");
  site.Add("/echo", {.body = "<a href=/reminder style='position:fixed;inset:0'>Remind me</a>",
                     .headers = {{"Set-Cookie", "id=1"}}});
  site.Add("/reminder", {.body = "It is marmalade"});
  server->Ask("Logins/PutCredential",
              {{"credential", {{"name", "shop"}, {"username", "ann"}, {"url", form}}}, {"password", "marmalade"}});
  TestStream stream(*server, {{"sessionKey", "k"}});
  stream.Do("auth", {{"action", "login"}, {"name", "shop"}});
  Watcher person(*server,
                 StringAt(server->Ask("Live/CreateLiveUrl", {{"sessionKey", "k"}, {"control", true}}), "token"));
  ASSERT_THAT(person.Await("frame"), Succeeds());
  person.TakeOver();
  person.Click(20, 20);
  EXPECT_THAT(person.Await("failure"), FailsWith("permission_denied", "secret_shown"));
}

TEST_F(LiveRunTest, GivesALinkThatFitsItsCallerAndBrowser) {
  Serve("openai-chat", Json::parse(R"({"browsers": [{"name": "open"}, {"name": "private", "livePreview": false}]})"));
  Script(Json::parse(R"([{"askPerson": {"reason": "Enter the code"}}])"));
  const Json request = {{"task", "Sign in"}, {"startUrl", site.Add("/form", {.body = kForm})}, {"requestId", "r"}};
  EXPECT_THAT(Watcher(*server, TokenIn(StringAt(Execute(request), "liveUrl"))).Await("state"),
              Has(R"({"mayControl": true, "question": "Enter the code", "running": false})"));
  // Not even by repeating a request whose caller could approve.
  const Json repeated = TestClient(server->address(), {{"browserd-no-approval", "1"}}).Ask("Browser/Execute", request);
  EXPECT_THAT(Watcher(*server, TokenIn(StringAt(repeated, "liveUrl"))).Await("state"), Has(R"({"mayControl": false})"));
  EXPECT_THAT(RunOn(kForm, {{"browser", "private"}}), Has(R"({"stopReason": "needs_human", "liveUrl": null})"));
}

}  // namespace
}  // namespace browserd::testing
