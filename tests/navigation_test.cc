// Navigation, history, tabs, windows and frames.
#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

using NavigationTest = SessionTest;

TEST_F(NavigationTest, OpensPagesAndNamesWhatWentWrong) {
  const std::string url = site.Url("/cases/gauge.html?status=404");
  EXPECT_EQ(Do("navigate", {{"url", url}}), (Json{{"url", url}, {"title", "Gauge"}, {"status", 404}}));
  EXPECT_THAT(Do("navigate", {{"url", site.Page("<div class=h-captcha></div>Hold on")}}),
              Has(R"({"blocked": true, "blocker": "captcha"})"));
  for (const char* until : {"domcontentloaded", "networkidle", "none"})
    Do("navigate", {{"url", url}, {"waitUntil", until}});
  EXPECT_THAT(Try("navigate", {{"url", "file:///etc/passwd"}}), FailsWith("invalid_argument"));
  EXPECT_THAT(Try("navigate", {{"url", "http://127.0.0.2/"}}), FailsWith("blocked_private_host"));
  EXPECT_THAT(TryBriefly("navigate", {{"url", site.Url("/_/silent")}}), FailsWith("timeout"));
  EXPECT_EQ(stream.TextOf("p"), "River level 1.8 m");
}

TEST_F(NavigationTest, HeadersGoOnlyToTheirOrigin) {
  Site other;
  site.Add("/", {.body = "a<img src=/own><img src='" + other.Url("/direct") +
                         "'><img src='/_/redirect?to=" + other.Url("/led") + "'>"});
  Do("navigate", {{"url", site.Url()}, {"headers", {{"X-Key", "k"}}}});
  for (HttpRequest request : site.requests()) EXPECT_EQ(request.headers["x-key"], "k") << request.path;
  ASSERT_EQ(other.requests().size(), 2);
  for (const HttpRequest& request : other.requests()) EXPECT_FALSE(request.headers.contains("x-key")) << request.path;
  EXPECT_THAT(Try("navigate", {{"url", site.Url()}, {"headers", {{"X-Key", "a\r\nHost: b"}}}}),
              FailsWith("invalid_argument"));
}

TEST_F(NavigationTest, MovesThroughHistory) {
  const std::string first = site.Page("<p>1</p>");
  const std::string second =
      site.Page("<p id=p>2</p><script>onpopstate = () => p.textContent = location.pathname</script>");
  Do("navigate", {{"url", first}});
  EXPECT_THAT(Try("back"), FailsWith("engine_error", "no_history"));
  Do("navigate", {{"url", second}});
  EXPECT_THAT(Do("pushstate", {{"url", "/orders"}}), Text("url", site.Url("/orders")));
  EXPECT_EQ(stream.TextOf("p"), "/orders");
  EXPECT_EQ(site.Hits("/orders"), 0);
  EXPECT_THAT(Try("pushstate", {{"url", "http://other.test/"}}), FailsWith("invalid_argument"));
  EXPECT_THAT(Try("forward"), FailsWith("engine_error", "no_history"));
  EXPECT_THAT(Do("back"), Text("url", second));
  EXPECT_THAT(Do("back"), Text("url", first));
  EXPECT_THAT(Do("forward"), Text("url", second));
  stream.Eval("p.textContent = 'changed'");
  EXPECT_THAT(Do("reload"), Text("url", second));
  EXPECT_EQ(stream.TextOf("p"), "2");
  site.Add(second.substr(second.rfind('/')), {.status = 500});
  EXPECT_THAT(Try("reload"), FailsWith("http_error"));
}

TEST_F(NavigationTest, PushstateUsesTheAppsRouter) {
  Open("a<script>next = {router: {push: path => log(path)}}</script>");
  Do("pushstate", {{"url", "/next?a=1"}});
  EXPECT_EQ(Log(), "/next?a=1");
}

TEST_F(NavigationTest, ManagesTabs) {
  Open("<p>first</p><button>b</button>");
  const std::string ref = RefOf(Do("snapshot"), "button", "b");
  EXPECT_THAT(Try("tab", {{"action", "close"}}), FailsWith("engine_error", "last_tab"));
  EXPECT_THAT(
      Do("tab", {{"action", "new"}, {"url", site.Url("/cases/gauge.html")}, {"label", "river"}}),
      Has(R"({"tabId": "t2", "tabs": [{"tabId": "t1", "active": false}, {"label": "river", "title": "Gauge", "type": "page", "active": true}]})"));
  EXPECT_THAT(Try("click", On(ref)), FailsWith("engine_error", "stale_ref"));
  EXPECT_THAT(Try("tab", {{"action", "switch"}, {"target", "1"}}), FailsWith("engine_error", "no_tab"));
  Do("tab", {{"action", "close"}, {"target", "river"}});
  EXPECT_EQ(stream.TextOf("p"), "first");
  EXPECT_THAT(Do("tab", {{"action", "new"}}), Text("tabId", "t3"));
}

TEST_F(NavigationTest, APopupThatClosesItselfHandsBackToItsOpener) {
  site.Add("/popup", {.body = "<button onclick='opener.log(`signed in`); window.close()'>Go</button>"});
  Open("<button onclick='window.open(`/popup`, ``, `width=300`)'>a</button>");
  Do("click", On("button"));
  Do("tab", {{"action", "switch"}, {"target", "t2"}});
  Do("click", On("button"));
  ASSERT_TRUE(Eventually([&] { return At(Do("tab"), "tabs").size() == 1; }));
  EXPECT_EQ(Log(), "signed in");
}

TEST_F(NavigationTest, AWindowHasItsOwnCookiesAndTheSameGuard) {
  const std::string url =
      site.Page("<script>document.write(`[${document.cookie}] ${innerWidth}`); document.cookie = 'a=1'</script>");
  Do("navigate", {{"url", url}});
  EXPECT_EQ(Do("window_new", {{"url", url}, {"viewport", {{"width", 500}, {"height", 400}}}}),
            R"({"tabId": "t2", "total": 2})"_json);
  EXPECT_EQ(stream.TextOf("body"), "[] 500");
  EXPECT_THAT(Try("window_new", {{"url", site.Url("/_/redirect?to=http://127.0.0.2:4444/")}}),
              FailsWith("blocked_private_host"));
}

TEST_F(NavigationTest, FrameScopesSelectorsAndScripts) {
  site.Add("/frame", {.body = "<p>inner</p><input>"});
  Open("<p>outer</p><iframe src='" + site.UrlAt("localhost", "/frame") + "'></iframe>");
  EXPECT_THAT(Try("frame", {{"target", "p"}}), FailsWith("engine_error", "not_a_frame"));
  Do("frame", {{"target", "iframe"}});
  Do("type", On("input", {{"text", "x"}}));
  EXPECT_EQ(stream.TextOf("p"), "inner");
  EXPECT_EQ(stream.Eval("location.hostname + document.querySelector('input').value"), "localhostx");
  Do("frame", {{"target", "main"}});
  EXPECT_EQ(stream.TextOf("p"), "outer");
}

TEST_F(NavigationTest, ADismissedLeavePromptLeavesThePageUsable) {
  Open(
      R"html(<button onclick="log(1)">a</button><script>onbeforeunload = event => event.preventDefault()</script>)html");
  Do("click", On("button"));
  Do("dialog", {{"action", "dismiss"}});
  EXPECT_THAT(Try("reload"), FailsWith("engine_error", "no_effect"));
  Do("dialog", {{"action", "dismiss"}});
  EXPECT_THAT(Try("navigate", {{"url", site.Page("b")}}), FailsWith("engine_error", "no_effect"));
  Do("click", On("button"));
  EXPECT_EQ(Log(), "1 1");
}

TEST_F(NavigationTest, ALinkInANewTabGetsNoneOfTheSessionsHeaders) {
  Site other;
  Open(absl::StrCat("<a href='", other.Page("b"), "'>a</a>"));
  Do("set", {{"headers", {{"X-Key", "k"}}}});
  Do("click", On("a", {{"newTab", true}}));
  EXPECT_FALSE(other.requests().front().headers.contains("x-key"));
}

}  // namespace
}  // namespace browserd::testing
