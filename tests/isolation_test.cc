// Every RPC and command, tried on what belongs to another agent or user.

#include <absl/strings/escaping.h>

#include <csignal>
#include <set>

#include "engine/commands/handlers.h"
#include "tests/support/agents_fixture.h"
#include "tests/support/files.h"

namespace browserd::testing {

namespace {

using google::protobuf::FieldDescriptor;

constexpr const char* kMark = "plum-4417";

// The least that passes validation, aimed at the victim's page.
Json LeastOf(const google::protobuf::Descriptor& type, const std::string& url) {
  Json arguments = Json::object();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const v1::FieldRule& rule = field.options().GetExtension(v1::rule);
    if (!rule.required()) continue;
    Json value = 1;
    if (field.enum_type() != nullptr) value = Spellings(*field.enum_type()).front();
    if (field.message_type() != nullptr) value = LeastOf(*field.message_type(), url);
    if (field.type() == FieldDescriptor::TYPE_STRING) value = field.name() == "url" ? url : "button";
    if (field.type() == FieldDescriptor::TYPE_BOOL) value = true;
    arguments[field.json_name()] = field.is_repeated() ? Json::array({value}) : value;
  }
  return arguments;
}

// The user "u1" of "red" has one of everything, with kMark in it.
class IsolationTest : public ::testing::Test {
 protected:
  struct Intruder {
    std::string who;
    TestClient client;
    std::string user;
    // Whether it may name "red" and "u1" at all.
    bool is_red = false;
  };

  IsolationTest() {
    model.Respond([](const std::string& prompt) {
      return ModelReply::Answer(
          {{"intent", "end"},
           {"notes", nullptr},
           {"actions", {{{"finish", {{"answer", prompt.contains(kMark) ? kMark : "nothing"}}}}}}});
    });
    EXPECT_THAT(red.Ask("Management/PutBrowser", {{"settings", {{"name", "kept"}, {"description", kMark}}}}),
                Succeeds());
    EXPECT_THAT(
        red.Ask("Logins/PutCredential", {{"user", "u1"},
                                         {"password", "pw"},
                                         {"credential", {{"name", "kept"}, {"url", page}, {"username", kMark}}}}),
        Succeeds());
    EXPECT_THAT(red.Ask("Browser/Execute", {{"user", "u1"}, {"task", "t"}, {"startUrl", page}, {"requestId", "kept"}}),
                Text("answer", kMark));
    session = StringAt(victim.Do("session_open", {{"url", page}}), "sessionId");
    victim.Do("state", {{"action", "save"}, {"name", "kept"}});
    victim.Do("clipboard", {{"action", "write"}, {"text", kMark}});
    victim.Try("get", On("#none", {{"what", "text"}}), {{"timeoutMs", 200}});
    screenshot = StringAt(red.Ask("Management/ListLogs", {{"kinds", {"command"}}}).back(), "screenshot");
    victim.Do("session_open", {{"confirmActions", {"click"}}});
    hold = StringAt(victim.Try("click", On("button")), "pendingAction", "confirmationId");
    EXPECT_THAT((std::array{session, screenshot, hold}), ::testing::Each(Not("")));
  }

  Json Config() {
    Json config = TwoAgents({{"browser", {{"credentials", {"*"}}}}});
    config["agents"][1]["browser"] = {{"credentials", {"*"}}};
    config.update(model.Config());
    return config;
  }

  std::vector<Intruder> Intruders() const {
    return {{"another agent, with the same user", server.As("blue-key"), "u1"},
            {"another user", red, "u2", true},
            {"no user", red, "", true},
            {"another user's token", server.As(TokenFor(red, "u3", {{"mayApprove", true}})), ""},
            {"a token that names the victim", server.As(TokenFor(red, "u3", {{"mayApprove", true}})), "u1"}};
  }

  void ExpectUntouched() {
    EXPECT_EQ(victim.TextOf("button"), kMark);
    EXPECT_THAT(victim.Do("session_open"), Text("sessionId", session));
    EXPECT_THAT(victim.Do("state", {{"action", "list"}}), Has(R"({"names": ["kept"]})"));
    EXPECT_EQ(victim.Do("auth", {{"action", "list"}})["credentials"].size(), 1);
    EXPECT_THAT(red.Ask("Management/GetScreenshot", {{"user", "u1"}, {"id", screenshot}}), Succeeds());
    victim.Do("confirm", {{"id", hold}});
    EXPECT_EQ(victim.TextOf("button"), "pressed");
  }

  Site site;
  const std::string page =
      site.Page(absl::StrCat("<title>", kMark, "</title><button onclick='this.textContent=`pressed`'>", kMark,
                             "</button><script>document.cookie='a=", kMark, "'; localStorage.a='", kMark,
                             "'; console.log('", kMark, "')</script>"));
  const std::string probe =
      site.Page("<button>b</button><script>document.write('sees ', document.cookie, localStorage.a)</script>");
  FakeModel model;
  TestServer server{Config()};
  const TestClient red = server.As("red-key");
  TestStream victim{red, {{"user", "u1"}, {"sessionKey", "kept"}}};
  std::string session;
  std::string screenshot;
  std::string hold;
};

TEST_F(IsolationTest, NoCommandCrosses) {
  const google::protobuf::OneofDescriptor& commands = *v1::CommandRequest::descriptor()->FindOneofByName("command");
  for (const Intruder& intruder : Intruders()) {
    SCOPED_TRACE(intruder.who);
    TestStream stream(intruder.client, {{"user", intruder.user}, {"sessionKey", "kept"}});
    for (int i = 0; i < commands.field_count(); ++i) {
      const FieldDescriptor& command = *commands.field(i);
      const std::string name(command.json_name());
      const Json reply = stream.Try(name, LeastOf(*command.message_type(), probe));
      EXPECT_THAT(DumpJson(reply), AllOf(Not(HasSubstr(kMark)), Not(HasSubstr(session)))) << name;
      if (command.message_type()->options().GetExtension(v1::command).needs() == v1::CommandTraits::NEEDS_UNSPECIFIED) {
        EXPECT_THAT(reply, ::testing::AnyOf(FailsWith("no_page"), FailsWith("permission_denied"))) << name;
      }
      stream.Try("close");
    }
    stream.Try("navigate", {{"url", probe}});
    for (const auto& [name, arguments] :
         std::vector<std::pair<std::string, Json>>{{"confirm", {{"id", hold}}},
                                                   {"deny", {{"id", hold}}},
                                                   {"state", {{"action", "load"}, {"name", "kept"}}},
                                                   {"auth", {{"action", "show"}, {"name", "kept"}}},
                                                   {"auth", {{"action", "login"}, {"name", "kept"}}}}) {
      EXPECT_THAT(stream.Try(name, arguments), Not(Succeeds())) << name;
    }
    stream.Try("state", {{"action", "clear"}, {"name", "kept"}});
    for (const Json& reply :
         {stream.Try("content"), stream.Try("console"), stream.Try("clipboard", {{"action", "read"}})})
      EXPECT_THAT(DumpJson(reply), Not(HasSubstr(kMark)));
    stream.Try("close");
  }
  ExpectUntouched();
}

TEST_F(IsolationTest, NoRpcCrosses) {
  const Json run = {{"task", "t"}, {"startUrl", probe}, {"requestId", "kept"}, {"sessionKey", "kept"}};
  const std::map<std::string, Json> attempts = {
      {"Browser/Read", {{"url", probe}, {"sessionKey", "kept"}}},
      {"Browser/Execute", run},
      {"Browser/StreamExecute", run},
      {"Management/ListSessions", Json::object()},
      {"Management/ListLogs", Json::object()},
      {"Management/GetScreenshot", {{"id", screenshot}}},
      {"Management/EraseUser", Json::object()},
      {"Logins/PutCredential", {{"password", "pw"}, {"credential", {{"name", "other"}, {"url", probe}}}}},
      {"Logins/ListCredentials", Json::object()},
      {"Logins/DeleteCredential", {{"name", "kept"}}},
      {"Logins/ListStates", Json::object()},
      {"Logins/ExportState", {{"name", "kept"}}},
      {"Logins/ImportState", {{"name", "other"}, {"data", absl::Base64Escape(R"({"cookies": [], "origins": []})")}}},
      {"Logins/DeleteState", {{"name", "kept"}}},
      {"Live/CreateLiveUrl", {{"sessionKey", "kept"}}},
  };
  // An agent's own key may do these to any of its users.
  const std::map<std::string, Json> for_outsiders = {
      {"Management/CloseSession", {{"id", session}}},
      {"Management/PutBrowser", {{"agent", "red"}, {"settings", {{"name", "kept"}}}}},
      {"Management/DeleteBrowser", {{"agent", "red"}, {"name", "kept"}}},
      {"Live/CreateLiveUrl", {{"session", session}}},
      {"Live/Watch", {{"start", {{"session", session}}}}},
      {"Desktop/Connect", {{"offer", Json::object()}}},
  };
  for (const auto& [method, given] : attempts) {
    for (const Intruder& intruder : Intruders()) {
      SCOPED_TRACE(intruder.who + ": " + method);
      Json request = given;
      request["user"] = intruder.user;
      const Json reply = intruder.client.Ask(method, request);
      EXPECT_THAT(DumpJson(reply), AllOf(Not(HasSubstr(kMark)), Not(HasSubstr(session))));
      EXPECT_THAT(reply, Not(FailsWith("unauthenticated")));
      if (method.contains("Screenshot") || method.contains("Export") || method.starts_with("Live"))
        EXPECT_THAT(reply, Not(Succeeds()));
      if (method.starts_with("Browser"))
        TestStream(intruder.client, {{"user", intruder.user}, {"sessionKey", "kept"}}).Try("close");
      if (method.starts_with("Browser") || method.starts_with("Live") || intruder.is_red) continue;
      request.update({{"agent", "red"}, {"user", "u1"}});
      EXPECT_THAT(intruder.client.Ask(method, request), FailsWith("permission_denied"));
    }
  }
  for (const Intruder& intruder : Intruders()) {
    if (intruder.is_red) continue;
    for (const auto& [method, request] : for_outsiders) {
      EXPECT_THAT(intruder.client.Ask(method, request),
                  ::testing::AnyOf(FailsWith("permission_denied"), FailsWith("not_found")))
          << intruder.who << ": " << method;
    }
  }
  const TestClient blue = server.As("blue-key");
  EXPECT_THAT(blue.Ask("Management/ListBrowsers", {{"agent", "red"}}), FailsWith("permission_denied"));
  EXPECT_THAT(DumpJson(blue.Ask("Management/ListBrowsers")), Not(HasSubstr(kMark)));
  EXPECT_THAT(blue.ReadUrl(probe, {{"browser", "kept"}}), FailsWith("BROWSER_PROFILE_NOT_FOUND"));
  EXPECT_THAT(server.As(TokenFor(blue, "u1")).Ask("Management/ListSessions"), Has(R"({"sessions": []})"));
  EXPECT_THAT(DumpJson(server.As("operator-key").Ask("Management/ListSessions")), HasSubstr(session));
  ExpectUntouched();

  // A new RPC fails here until it is tried above.
  std::set<std::string> tried = {"Browser/Command", "Management/ListBrowsers", "Management/CreateToken"};
  tried.insert_range(attempts | std::views::keys);
  tried.insert_range(for_outsiders | std::views::keys);
  const Finished listed = RunProgram({"../conda/bin/grpcurl", "-plaintext", server.address(), "list"});
  ASSERT_THAT(listed.out, HasSubstr("browserd.v1.Browser"));
  for (const std::string_view name : absl::StrSplit(listed.out, '\n')) {
    if (!name.starts_with("browserd.")) continue;
    const auto* service = google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
    ASSERT_NE(service, nullptr) << name;
    for (int i = 0; i < service->method_count(); ++i)
      EXPECT_THAT(tried, ::testing::Contains(absl::StrCat(service->name(), "/", service->method(i)->name())));
  }
}

TEST_F(IsolationTest, AgentsShareNoChromium) {
  const std::vector<pid_t> reds = Descendants(server.process().pid(), "--remote-debugging-pipe");
  TestStream blue(server.As("blue-key"));
  blue.Do("navigate", {{"url", probe}});
  for (const pid_t pid : reds) kill(pid, SIGKILL);
  EXPECT_THAT(victim.Try("snapshot"), FailsWith("session_lost"));
  EXPECT_EQ(blue.TextOf("button"), "b");
}

TEST_F(IsolationTest, ErasingAUserLeavesNothingOfThemAndAllOfOthers) {
  const TestClient token = server.As(TokenFor(red, "u1"));
  TestStream other(red, {{"user", "u2"}});
  other.Do("navigate", {{"url", probe}});
  EXPECT_THAT(red.Ask("Management/EraseUser", {{"user", "u1"}}), Has(R"({"sessionsClosed": 1})"));
  EXPECT_EQ(red.Ask("Management/ListLogs", {{"user", "u1"}}), Json::array());
  EXPECT_THAT(token.Ask("Management/ListSessions"), FailsWith("unauthenticated", "withdrawn"));
  EXPECT_THAT(red.Ask("Logins/ListStates", {{"user", "u1"}}), Has(R"({"names": []})"));
  EXPECT_THAT(red.Ask("Logins/ListCredentials", {{"user", "u1"}}), Has(R"({"credentials": []})"));
  EXPECT_THAT(red.Ask("Management/GetScreenshot", {{"user", "u1"}, {"id", screenshot}}), FailsWith("not_found"));
  EXPECT_THAT(red.Ask("Browser/Execute", {{"user", "u1"}, {"task", "t"}, {"startUrl", probe}, {"requestId", "kept"}}),
              Text("answer", "nothing"));
  EXPECT_THAT(victim.Try("snapshot"), FailsWith("session_lost", "erased"));
  EXPECT_EQ(other.TextOf("button"), "b");
  EXPECT_NE(red.Ask("Management/ListLogs", {{"user", "u2"}}), Json::array());
  EXPECT_THAT(server.As(TokenFor(red, "u1")).Ask("Management/ListSessions"), Succeeds());
}

}  // namespace

}  // namespace browserd::testing
