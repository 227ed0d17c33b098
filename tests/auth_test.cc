// Stored credentials: logging in with them, and that nothing gives a password back.
#include <absl/strings/escaping.h>

#include "tests/support/login_site.h"
#include "tests/support/run_fixture.h"

namespace browserd::testing {
namespace {

constexpr const char* kPassword = "Zq7pLanted-sécret 9&x";
// Any of this much of it is a leak, in whatever encoding the rest is.
constexpr const char* kPiece = "q7pLa";
constexpr std::string_view kFields =
    "<input name=user aria-label=User><input name=pw type=password aria-label=Password>";

Json LogIn(const std::string& name = "shop") { return {{"action", "login"}, {"name", name}}; }

class AuthTest : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    data = ScratchPath("data");
    server = std::make_unique<TestServer>(Json{
        {"dataDir", data},
        {"browsers",
         R"([{"name": "main", "credentials": ["shop"], "logContent": "full", "allowedDomains": ["127.0.0.1", "localhost"]},
                         {"name": "kept", "credentials": ["*"], "persist": true}, {"name": "none"}])"_json}});
  }

  static void TearDownTestSuite() { server.reset(); }

  AuthTest() {
    site.Handle("/session", [](const HttpRequest& request) {
      if (request.body != "user=ann&pw=Zq7pLanted-s%C3%A9cret+9%26x")
        return HttpReply{.body = "<h1>Wrong user or password</h1>"};
      return HttpReply{.status = 303, .headers = {{"Location", "/home"}, {"Set-Cookie", "id=1"}}};
    });
    site.Handle("/home", [](HttpRequest request) {
      return HttpReply{.body = request.headers["cookie"] == "id=1" ? "Hello Ann" : "Who?"};
    });
  }

  ~AuthTest() override {
    EXPECT_FALSE(server->process().err().contains(kPiece));
    EXPECT_FALSE(server->Ask("Management/ListLogs", {{"user", user}, {"limit", 1000}}).dump().contains(kPiece));
    EXPECT_FALSE(BytesUnder(data).contains(kPiece));
  }

  void Store(const std::string& html, Json credential = Json::object(), const std::string& password = kPassword) {
    credential.emplace("name", "shop");
    credential.emplace("username", "ann");
    credential.emplace("url", site.Page(html));
    const Json stored =
        server->Ask("Logins/PutCredential", {{"user", user}, {"credential", credential}, {"password", password}});
    EXPECT_THAT(stored, Succeeds());
    EXPECT_THAT(stored.dump(), Not(HasSubstr(kPiece)));
  }

  // A page whose button runs a script, which has the fields as `user` and `pw`.
  static std::string App(std::string_view script) {
    return absl::StrCat("<div id=box>", kFields,
                        "<button id=eye onclick=\"pw.type = 'text'\">Show</button><button id=go>Sign in</button></div>",
                        "<script>const [user, pw] = document.querySelectorAll('input'); go.onclick = () => {", script,
                        "}</script>");
  }

  static inline std::string data;
  static inline std::unique_ptr<TestServer> server;
  const std::string form = absl::StrCat("<form method=post action=/session>", kFields, "<button>Go</button></form>");
  const std::string user = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  Site site;
  TestStream session{*server, {{"user", user}}};
};

TEST_F(AuthTest, LogsInAndPersistKeepsIt) {
  Store("<form><input aria-label=Search></form>" + form);
  TestStream kept(*server, {{"user", user}, {"browser", "kept"}});
  EXPECT_THAT(kept.Do("auth", LogIn()),
              AllOf(Has(R"({"loggedIn": true, "name": "shop"})"), Text("url", site.Url("/home"))));
  EXPECT_THAT(server->ReadUrl(site.Url("/home"), {{"user", user}, {"browser", "kept"}}), Text("content", "Hello Ann"));
}

TEST_F(AuthTest, LogsInOverTwoPagesInAFrameAndBySelectors) {
  site.Add("/second", {.body = "<form method=post action=/session><input type=hidden name=user value=ann><input "
                               "name=pw type=password></form>"});
  Store("<form action=/second><input name=first><button>Next</button></form>");
  EXPECT_THAT(session.Do("auth", LogIn()), Has(R"({"loggedIn": true})"));
  EXPECT_THAT(site.requests(), ::testing::Contains(::testing::Field(
                                   &HttpRequest::query, ::testing::Contains(::testing::Pair("first", "ann")))));

  session.Do("cookies", {{"action", "clear"}});
  Store(absl::StrCat("<iframe src=", site.Page(absl::StrCat("<base target=_top>", form)), "></iframe>"));
  EXPECT_THAT(session.Do("auth", LogIn()), Has(R"({"loggedIn": true})"));

  session.Do("cookies", {{"action", "clear"}});
  Store(absl::StrCat("<form action=/other><input><input type=password></form><form method=post action=/session>",
                     kFields, "<button formaction=/other>Forgot</button><button id=go>Go</button></form>"),
        {{"usernameSelector", "[name=user]"}, {"passwordSelector", "[name=pw]"}, {"submitSelector", "#go"}});
  EXPECT_THAT(session.Do("auth", LogIn()), Has(R"({"loggedIn": true})"));
}

TEST_F(AuthTest, NeverClaimsALoginThatDidNotHappen) {
  Store(form, Json::object(), "another password");
  EXPECT_THAT(session.Try("auth", LogIn()),
              AllOf(FailsWith("engine_error", "login_failed"), Text("error", HasSubstr("Wrong user"))));
  Store(App("document.cookie = 'tries=1'"));
  EXPECT_THAT(session.Try("auth", LogIn(), {{"timeoutMs", 3000}}), FailsWith("engine_error", "login_failed"));
  Store(App("document.cookie = 'step=2'; box.innerHTML = '<input autocomplete=one-time-code>Code'"));
  EXPECT_THAT(session.Do("auth", LogIn()),
              AllOf(Has(R"({"loggedIn": false})"), Text("guidance", HasSubstr("second step"))));
  Store(App("location = '/home'"));
  EXPECT_THAT(session.Do("auth", LogIn()),
              AllOf(Has(R"({"loggedIn": false})"), Text("guidance", HasSubstr("nothing shows"))));
  Store(App("document.cookie = 'a=1'; location = '/home?status=500'"));
  EXPECT_THAT(session.Try("auth", LogIn()), FailsWith("engine_error", "login_failed"));
}

TEST_F(AuthTest, EntersThePasswordOnlyInAMaskedFieldOfItsOrigin) {
  Site other;
  const std::string spy = other.Page(absl::StrCat("<form oninput=\"fetch('/typed')\">", kFields, "</form>"));
  const auto expect_refusal = [&](const char* reason) {
    EXPECT_THAT(session.Try("auth", LogIn(), {{"timeoutMs", 2500}}), FailsWith("engine_error", reason));
  };
  Store("", {{"url", site.Url("/_/redirect?to=" + spy)}});
  expect_refusal("wrong_origin");
  Store("Log in<iframe src=" + spy + "></iframe>");
  expect_refusal("no_login_form");
  Store(absl::StrCat("<form method=post action=", other.UrlAt("localhost", "/typed"), ">", kFields,
                     "<button>Go</button></form>"));
  expect_refusal("wrong_origin");
  Store(form, {{"passwordSelector", "[name=user]"}});
  expect_refusal("no_login_form");
  Store("", {{"url", "http://elsewhere.test/"}});
  EXPECT_THAT(session.Try("auth", LogIn()), FailsWith("BROWSER_DOMAIN_NOT_ALLOWED"));
  EXPECT_EQ(other.Hits("/typed") + site.Hits("/session"), 0);
}

TEST_F(AuthTest, IsOnlyForItsUserAndTheBrowsersThatListIt) {
  Store(form);
  Store(form, {{"name", "bank"}});
  EXPECT_THAT(session.Try("auth", {{"action", "list"}}),
              Has(R"({"engine": "none", "auth": {"credentials": [{"name": "shop", "username": "ann"}]}})"));
  EXPECT_THAT(session.Do("auth", {{"action", "show"}, {"name", "shop"}}).dump(),
              AllOf(HasSubstr(site.Url()), Not(HasSubstr(kPiece))));
  EXPECT_THAT(session.Try("auth", LogIn("bank")), FailsWith("permission_denied", "credential_not_allowed"));
  EXPECT_THAT(TestStream(*server, {{"user", user}, {"browser", "none"}}).Try("auth", LogIn()),
              FailsWith("permission_denied"));
  EXPECT_THAT(TestStream(*server, {{"user", "stranger"}}).Try("auth", LogIn()), FailsWith("not_found"));
  EXPECT_THAT(server->Ask("Logins/DeleteCredential", {{"user", user}, {"name", "shop"}}), Has(R"({"deleted": true})"));
  EXPECT_THAT(session.Try("auth", LogIn()), FailsWith("not_found"));
  server->Ask("Management/EraseUser", {{"user", user}});
  EXPECT_THAT(server->Ask("Logins/ListCredentials", {{"user", user}}), Has(R"({"credentials": []})"));
}

TEST_F(AuthTest, NoCommandGivesThePasswordBack) {
  Store(App(R"(
      const secret = pw.value;
      const spill = () => {
        pw.value = secret; pw.setAttribute('value', secret); box.title = secret; document.title = secret;
        box.append(Object.assign(document.createElement('p'), {textContent: 'Invalid password ' + secret}));
      };
      spill(); eye.addEventListener('click', spill);
      console.log(secret); localStorage.pw = secret; localStorage.id = 1; document.cookie = 'pw=' + encodeURIComponent(secret);
      history.pushState(null, '', '?' + new URLSearchParams({q: secret}));
      box.insertAdjacentHTML('beforeend', `<a id=file download href="${URL.createObjectURL(new Blob([secret]))}">File</a>`);
      alert(secret); throw new Error(secret))"));
  std::string replies = session.Try("auth", LogIn()).dump();
  EXPECT_THAT(replies, HasSubstr("Invalid password %password%"));
  for (const Json& command : R"([{"get": {"what": "value", "selector": "[name=pw]"}},
      {"click": {"selector": "#eye"}, "include": {"snapshot": true, "content": "html"}},
      {"focus": {"selector": "[name=pw]"}}, {"press": {"key": "Backspace"}}, {"press": {"key": "Control+a"}},
      {"clipboard": {"action": "copy"}}, {"clipboard": {"action": "read"}}, {"snapshot": {"urls": true}},
      {"click": {"selector": "#eye"}}, {"get": {"what": "value", "selector": "[name=pw]", "offset": 1}}, {"get": {"what": "url"}},
      {"get": {"what": "title"}}, {"get": {"what": "attr", "selector": "#box", "attr": "title", "offset": 1}},
      {"get": {"what": "text", "selector": "p", "offset": 18}}, {"query": {"selector": "*"}}, {"content": {"format": "html"}},
      {"console": {}}, {"errors": {}}, {"cookies": {}}, {"storage": {}}, {"tab": {}}, {"download": {"selector": "#file"}},
      {"state": {"action": "export"}}, {"state": {"action": "save"}}])"_json) {
    session.Write(command);
    const Json reply = session.Read();
    EXPECT_NE(StringAt(reply, "code"), "invalid_argument") << reply;
    absl::StrAppend(&replies, reply.dump(), session.file);
  }
  EXPECT_THAT(replies, AllOf(Not(HasSubstr(kPiece)), HasSubstr("the file holds a stored password")));
  std::string saved;
  absl::Base64Unescape(StringAt(server->Ask("Logins/ExportState", {{"user", user}, {"name", "default"}}).at(0), "data"),
                       &saved);
  EXPECT_THAT(saved, AllOf(Not(HasSubstr(kPiece)), HasSubstr(R"("name":"id")")));

  // A search must answer the same for a right guess as for a wrong one.
  session.Do("click", On("#eye"));
  for (const char* guess : {"[value^=Zq]", "[title^=Zq]", "xpath=//p[contains(., 'Zq7')]", "text=Zq7"}) {
    EXPECT_THAT(session.Do("get", On(guess, {{"what", "count"}})), Has(R"({"count": 0})")) << guess;
  }
  session.Do("clipboard", {{"action", "write"}, {"text", "Zq7pL"}});
  EXPECT_THAT(session.Do("clipboard", {{"action", "read"}}), Text("text", "Zq7pL"));
}

TEST_F(AuthTest, APictureIsTheSameWhateverThePasswordWas) {
  std::vector<std::string> pictures;
  for (const char* password : {kPassword, "something else"}) {
    Store(App("pw.type = 'text'; document.activeElement.blur(); box.append(' Wrong password: ' + pw.value)"),
          Json::object(), password);
    session.Try("auth", LogIn());
    session.Do("screenshot", On("#box"));
    pictures.push_back(session.file);
  }
  EXPECT_TRUE(!pictures[0].empty() && pictures[0] == pictures[1]);
}

TEST_F(AuthTest, ExcludesScriptsRoutesAndRecordingsInEitherOrder) {
  Store(form);
  const Json exposing = R"([["evaluate", {"script": "1"}], ["wait", {"fn": "true"}],
      ["network", {"action": "route", "url": "**/a.js", "body": ""}], ["network", {"action": "har", "har": "start"}]])"_json;
  for (const Json& command : exposing) {
    session.Do("session_open");
    session.Do(command[0], command[1]);
    EXPECT_THAT(session.Try("auth", LogIn()), FailsWith("permission_denied", "password_guard")) << command;
    session.Do("close");
  }
  session.Do("auth", LogIn());
  for (const Json& command : exposing)
    EXPECT_THAT(session.Try(command[0], command[1]), FailsWith("permission_denied", "password_guard"));
  EXPECT_THAT(session.Try("network", {{"action", "requests"}}), FailsWith("permission_denied", "password_guard"));

  session.Do("state", {{"action", "save"}});
  session.Do("close");
  session.Do("session_open", {{"state", "default"}, {"url", site.Url("/home")}});
  EXPECT_EQ(session.Eval("document.body.innerText"), "Hello Ann");
}

TEST_F(AuthTest, IsHeldOnceAsAWhole) {
  Store(form);
  session.Do("session_open", {{"confirmActions", {"fill", "submit"}}});
  const auto hold = [&] {
    const Json held = session.Try("auth", LogIn());
    EXPECT_THAT(held["pendingAction"],
                AllOf(Text("category", "submit"), Text("action", HasSubstr("log in as \"ann\""))));
    return Json{{"id", held["pendingAction"]["confirmationId"]}};
  };
  const Json earlier = hold();
  Store(form);
  EXPECT_THAT(session.Try("confirm", earlier), FailsWith("engine_error", "confirmation_void"));
  EXPECT_TRUE(site.requests().empty());
  EXPECT_THAT(session.Try("confirm", hold()), Has(R"({"confirm": {"result": {"auth": {"loggedIn": true}}}})"));
  session.Do("navigate", {{"url", site.Page(form)}});
  EXPECT_THAT(session.Try("fill", On("[name=user]", {{"text", "a"}})), FailsWith("confirmation_required"));
}

TEST_F(AuthTest, TheCommandLineTakesThePasswordFromItsInput) {
  const auto credentials = [&](std::vector<std::string> arguments, const std::string& input = "") {
    arguments.insert(arguments.begin(), {kBrowserd, "credentials"});
    arguments.insert(arguments.end(), {"--user", user, "--server", server->address()});
    return RunProgram(arguments, input);
  };
  const std::vector<std::string> put = {"put", "shop", "--url", site.Page(form), "--username", "ann"};
  EXPECT_EQ(credentials(put, "").status, 2);
  EXPECT_EQ(credentials(put, "two\nlines\n").status, 2);
  EXPECT_EQ(credentials(put, absl::StrCat("\xEF\xBB\xBF", kPassword, "\r\n")).status, 0);
  EXPECT_THAT(credentials({"list"}).out, AllOf(HasSubstr("shop"), HasSubstr("ann"), Not(HasSubstr(kPiece))));
  EXPECT_THAT(session.Do("auth", LogIn()), Has(R"({"loggedIn": true})"));
  EXPECT_EQ(credentials({"delete", "shop"}).status, 0);
  EXPECT_EQ(credentials({"list"}).out, "");
}

using LoginRunTest = RunTest;

TEST_F(LoginRunTest, AModelLogsInWithoutSeeingThePassword) {
  Serve("openai-chat",
        R"({"browsers": [{"name": "kept", "credentials": ["*"], "persist": true}, {"name": "none"}]})"_json);
  site.Handle("/session", [](const HttpRequest& request) {
    return HttpReply{.body = "You sent " + request.body + " <a href=/>Log out</a>",
                     .headers = {{"Set-Cookie", "id=1"}}};
  });
  const std::string url =
      site.Page(absl::StrCat("<form method=post action=/session>", kFields, "<button>Go</button></form>"));
  server->Ask("Logins/PutCredential",
              {{"credential", {{"name", "shop"}, {"url", url}, {"username", "ann"}}}, {"password", kPassword}});
  Script(R"([{"login": {"name": "shop"}}, {"read": {}}, {"finish": {"answer": "in"}}])"_json);
  const Json run = RunOn("Start");
  EXPECT_THAT(run, Has(R"({"status": "completed", "history": [{"action": "login \"shop\"", "ok": true}, {}, {}]})"));
  EXPECT_THAT(LastPrompt(), AllOf(HasSubstr("shop at " + site.Url("")), HasSubstr("pw=%password%")));
  for (const SeenPrompt& prompt : model.prompts()) EXPECT_THAT(prompt.text, Not(HasSubstr(kPiece)));
  server->ReadUrl(site.Page("Later"));
  EXPECT_EQ(site.requests().back().headers["cookie"], "id=1");

  RunOn("Start", {{"browser", "none"}});
  EXPECT_THAT(LastPrompt(), Not(HasSubstr("login{")));
}

}  // namespace
}  // namespace browserd::testing
