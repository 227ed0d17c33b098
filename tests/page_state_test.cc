// Cookies, storage, settings and the network.
#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

using PageStateTest = SessionTest;

TEST_F(PageStateTest, StagesReadsAndClearsCookies) {
  Do("session_open");
  EXPECT_THAT(Try("cookies", {{"action", "set"}, {"name", "a"}, {"value", "1"}}), FailsWith("invalid_argument"));
  Do("cookies",
     {{"action", "set"},
      {"cookies",
       {{{"name", "a"}, {"value", "1"}, {"domain", "127.0.0.1"}, {"httpOnly", true}, {"sameSite", "Lax"}}}}});
  Open("a");
  EXPECT_EQ(site.requests().at(0).headers["cookie"], "a=1");
  Do("cookies", {{"action", "set"}, {"name", "b"}, {"value", "2"}});
  EXPECT_EQ(stream.Eval("document.cookie"), "b=2");
  EXPECT_THAT(
      Do("cookies", {{"name", "a"}}),
      Has(R"({"cookies": [{"value": "1", "path": "/", "httpOnly": true, "session": true, "sameSite": "Lax", "size": 2}]})"));
  EXPECT_THAT(Do("cookies", {{"urls", {"http://other.test/"}}}), Has(R"({"cookies": []})"));
  EXPECT_THAT(Try("cookies", {{"action", "set"}, {"cookies", {{{"name", "c"}, {"value", "3"}, {"sameSite", "None"}}}}}),
              FailsWith("invalid_argument"));
  Do("cookies", {{"action", "clear"}});
  EXPECT_THAT(Do("cookies"), Has(R"({"cookies": []})"));
}

TEST_F(PageStateTest, UsesWebStorage) {
  Do("session_open");
  EXPECT_THAT(Try("storage"), FailsWith("engine_error", "no_storage"));
  Open("a<script>sessionStorage.s = 'page'</script>");
  Do("storage", {{"area", "local"}, {"action", "set"}, {"key", "k'"}, {"value", "é"}});
  EXPECT_EQ(stream.Eval("localStorage[`k'`]"), "é");
  EXPECT_EQ(Do("storage", {{"area", "session"}}), R"({"data": {"s": "page"}})"_json);
  EXPECT_EQ(Do("storage", {{"key", "k'"}}), R"({"key": "k'", "value": "é"})"_json);
  Do("storage", {{"action", "clear"}});
  EXPECT_EQ(Do("storage", {{"key", "k'"}}), R"({"key": "k'"})"_json);
}

TEST_F(PageStateTest, SettingsReachPresentAndFutureTabs) {
  Open("a");
  Do("set",
     R"({"viewport": {"width": 600, "height": 400, "scale": 2}, "media": "dark", "timezone": "Asia/Tokyo", "locale": "fr-FR",
      "userAgent": "Agent/1", "geo": {"latitude": 59.9, "longitude": 10.7}})"_json);
  const std::string probe =
      R"([innerWidth, devicePixelRatio, matchMedia('(prefers-color-scheme: dark)').matches, new Date(0).getHours(),
      navigator.language, navigator.userAgent, (await new Promise(r => navigator.geolocation.getCurrentPosition(r))).coords.latitude])";
  const Json expected = {600, 2, true, 9, "fr-FR", "Agent/1", 59.9};
  EXPECT_EQ(stream.Eval(probe), expected);
  Do("tab", {{"action", "new"}, {"url", site.Page("<meta name=viewport content='width=device-width'>a")}});
  EXPECT_EQ(stream.Eval(probe), expected);
  Do("set", {{"device", "iPhone 15"}, {"offline", true}});
  EXPECT_EQ(
      stream.Eval("[screen.width, navigator.userAgent.includes('iPhone'), await fetch('/').catch(() => 'offline')]"),
      (Json{393, true, "offline"}));
  for (
      const Json& wrong :
      R"([{}, {"device": "Toaster"}, {"timezone": "Mars"}, {"viewport": {"width": 5}}, {"headers": {"Host": "a"}}])"_json) {
    EXPECT_THAT(Try("set", wrong), FailsWith("invalid_argument")) << wrong;
  }
}

TEST_F(PageStateTest, HeadersAndCredentialsStayWithTheOriginsThatWereNamed) {
  Site other;
  const auto challenge = [&](const HttpRequest& request) -> HttpReply {
    if (request.headers.contains("authorization")) return {.body = "in<img src='" + other.Url("/") + "'>"};
    return {.status = 401, .headers = {{"WWW-Authenticate", "Basic realm=a"}}};
  };
  site.Handle("/", challenge);
  other.Handle("/", challenge);
  Do("session_open");
  Do("set", {{"headers", {{"X-Team", "blue"}}}, {"credentials", {{"username", "u"}, {"password", "p"}}}});
  Do("navigate", {{"url", site.Url()}});
  HttpRequest last = site.requests().back();
  EXPECT_EQ(last.headers["authorization"] + last.headers["x-team"], "Basic dTpwblue");
  ASSERT_EQ(other.requests().size(), 1);
  EXPECT_FALSE(other.requests()[0].headers.contains("x-team"));
}

TEST_F(PageStateTest, AModelOverMcpCannotTakeTheHostsHeadersElsewhere) {
  Site other;
  const Json key = {{"sessionKey", "prepared"}};
  TestStream host(SharedServer(), key);
  host.Do("navigate", {{"url", site.Page("a")}});
  host.Do("set", {{"headers", {{"X-Team", "blue"}}}});
  TestStream model(TestClient(SharedServer().address(), {{"browserd-channel", "mcp"}}), key);
  for (Site* visited : {&other, &site}) {
    model.Do("navigate", {{"url", visited->Page("b")}});
    EXPECT_EQ(visited->requests().back().headers.contains("x-team"), visited == &site);
  }
  host.Do("close");
}

TEST_F(PageStateTest, RoutesMockAndBlockRequests) {
  site.Add("/api/stock", {.body = "real"});
  Open("a");
  const std::string probe = "fetch('/api/stock').then(r => r.text(), () => 'failed')";
  Do("network", {{"action", "route"}, {"url", "**/api/*"}, {"body", "{\"n\":1}"}});
  EXPECT_EQ(stream.Eval(probe), "{\"n\":1}");
  Do("network", {{"action", "route"}, {"url", "*"}, {"abort", true}, {"resourceType", "fetch"}});
  EXPECT_EQ(stream.Eval(probe), "failed");
  Do("network", {{"action", "route"}, {"url", "*"}, {"body", "mock"}});
  EXPECT_THAT(Try("navigate", {{"url", "http://127.0.0.2/"}}), FailsWith("blocked_private_host"));
  Do("network", {{"action", "unroute"}});
  EXPECT_EQ(stream.Eval(probe), "real");
  EXPECT_THAT(Try("network", {{"action", "route"}}), FailsWith("invalid_argument"));
}

TEST_F(PageStateTest, ListsAndRecordsRequestsWithSecretsMasked) {
  site.Add("/api", {.body = "answer", .status = 201, .type = "text/plain"});
  Do("session_open");
  EXPECT_THAT(Try("network", {{"action", "har"}, {"har", "stop"}}), FailsWith("engine_error", "not_recording"));
  Do("network", {{"action", "har"}, {"har", "start"}});
  Open("a");
  stream.Eval(
      "await (await fetch('/api?q=1', {method: 'POST', body: 'sent', headers: {Authorization: 'hunter2'}})).text()");
  const Json listed =
      Do("network",
         {{"action", "requests"}, {"type", "xhr,fetch"}, {"method", "post"}, {"status", "2xx"}, {"filter", "/api"}});
  ASSERT_THAT(
      listed,
      Has(R"({"requests": [{"status": 201, "postData": "sent", "mimeType": "text/plain", "headers": {"Authorization": "[redacted]"}}]})"));
  ASSERT_TRUE(Eventually([&] {
    return !Try("network", {{"action", "request"}, {"requestId", At(listed["requests"][0], "requestId")}})
                .contains("code");
  }));
  EXPECT_EQ(stream.file, "answer");
  EXPECT_THAT(Do("network", {{"action", "requests"}, {"status", "400-499"}, {"clear", true}}),
              Has(R"({"requests": []})"));
  EXPECT_THAT(Do("network", {{"action", "requests"}}), Has(R"({"requests": []})"));
  EXPECT_THAT(Do("network", {{"action", "har"}, {"har", "stop"}}), Has(R"({"requestCount": 2})"));
  EXPECT_THAT(Json::parse(stream.file), Has(R"({"log": {"version": "1.2", "entries": [{},
      {"request": {"queryString": [{"name": "q", "value": "1"}]}, "response": {"status": 201, "content": {"text": "answer"}}}]}})"));
  EXPECT_THAT(stream.file, Not(HasSubstr("hunter2")));
}

TEST_F(PageStateTest, WorkersRun) {
  Open("a");
  EXPECT_EQ(stream.Eval(R"(const worker = new Worker(URL.createObjectURL(new Blob(['postMessage(6 * 7)'])));
      (await new Promise(done => worker.onmessage = done)).data)"),
            42);
}

}  // namespace
}  // namespace browserd::testing
