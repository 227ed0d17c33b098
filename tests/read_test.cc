// Read's options, results and limits.
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "policy/text.h"
#include "tests/support/name_server.h"
#include "tests/support/test_server.h"

namespace browserd::testing {
namespace {

class ReadTest : public ::testing::Test {
 protected:
  Json Read(const std::string& html, Json options = Json::object()) {
    return server.ReadUrl(site.Page(html), std::move(options));
  }
  std::string Content(const std::string& html, Json options = Json::object()) {
    const Json page = Read(html, std::move(options));
    EXPECT_THAT(page, Succeeds());
    return StringAt(page, "content");
  }

  TestServer& server = SharedServer();
  Site site;
};

TEST_F(ReadTest, ReturnsWhatScriptsRendered) {
  const std::string url = site.Page("<title>Tides</title><p id=p></p><script>p.textContent = 6 * 7</script>");
  EXPECT_EQ(server.ReadUrl(url), (Json{{"url", url},
                                       {"finalUrl", url},
                                       {"title", "Tides"},
                                       {"content", "42"},
                                       {"format", "text"},
                                       {"truncated", false},
                                       {"status", 200},
                                       {"settled", true},
                                       {"engine", "cloud"}}));
}

TEST_F(ReadTest, SamplePagesGiveTheirExpectedTextAndMarkdown) {
  int compared = 0;
  for (const auto& entry : std::filesystem::directory_iterator("tests/pages/content")) {
    if (entry.path().extension() == ".html") continue;
    const std::string url = site.Url(absl::StrCat("/content/", entry.path().stem().string(), ".html"));
    const Json page = server.ReadUrl(url, {{"format", entry.path().extension() == ".md" ? "markdown" : "text"}});
    const std::string expected = absl::StrReplaceAll(Contents(entry.path()), {{"ORIGIN", site.Url("")}});
    EXPECT_EQ(StringAt(page, "content"), absl::StripAsciiWhitespace(expected)) << entry.path();
    ++compared;
  }
  EXPECT_GE(compared, 5);
}

TEST_F(ReadTest, ReadsClosedShadowRoots) {
  EXPECT_EQ(Content(R"(<x-a></x-a><script>
      customElements.define('x-a', class extends HTMLElement {
        connectedCallback() { this.attachShadow({mode: 'closed'}).innerHTML = '<p>outer</p><x-b></x-b>' } });
      customElements.define('x-b', class extends HTMLElement {
        connectedCallback() { this.attachShadow({mode: 'closed'}).innerHTML = '<p>inner</p>' } });
      </script>)"),
            "outer\n\ninner");
}

TEST_F(ReadTest, ReadsVisibleFramesOfOtherOriginsInTheirPlace) {
  site.Add("/deep", {.body = "<p id=p>Loading…</p><script>setTimeout(() => p.textContent = 'deep', 150)</script>"});
  site.Add("/offer", {.body = "<h2>Offer</h2><iframe src='" + site.Url("/deep") + "'></iframe>"});
  site.Add("/tracker", {.body = "tracked"});
  const std::string html = absl::StrReplaceAll(R"(before<div style="height:2000px"></div>
      <blockquote><iframe src=OTHER/offer></iframe></blockquote><iframe sandbox srcdoc=boxed></iframe>after
      <iframe src=OTHER/tracker hidden></iframe><iframe src=OTHER/tracker width=2 height=2></iframe>
      <iframe src=OTHER/tracker style="position:absolute;left:-9999px"></iframe><iframe src=http://127.0.0.2:4444></iframe>)",
                                               {{"OTHER", site.UrlAt("localhost", "")}});
  EXPECT_THAT(Read(html), Has(R"({"content": "before\nOffer\ndeep\nboxed\nafter", "truncated": false})"));
  EXPECT_EQ(Content(html, {{"format", "markdown"}}), "before\n\n> ## Offer\n>\n> deep\n\nboxed\n\nafter");
  EXPECT_THAT(Read("<iframe sandbox srcdoc=alone></iframe>"), Has(R"({"content": "alone", "settled": true})"));
}

TEST_F(ReadTest, SaysWhereItStoppedReadingFrames) {
  EXPECT_THAT(Read("<script>document.write('<iframe sandbox srcdoc=a></iframe>'.repeat(65))</script>"),
              AllOf(Has(R"({"truncated": true})"), Text("content", ::testing::EndsWith("a\na\n(unreadable frame)"))));
}

TEST_F(ReadTest, ATableShowsWhatItsFieldsHold) {
  const std::string html = R"(<table><tr><th>Count<th>Size<th>Key<tr><td><input value=3><input type=hidden value=no>
      <td><select><option>S<option selected>M</select><td><input type=password value=hunter2><textarea>note</textarea>)";
  EXPECT_EQ(Content(html), "Count\tSize\tKey\n3\tM\tnote");
  EXPECT_THAT(Content(html, {{"format", "markdown"}}), ::testing::EndsWith("| 3 | M | note |"));
}

TEST_F(ReadTest, SelectorJoinsMatchesAndSkipsEmptyOnes) {
  const std::string html = "<p class=x>one <b>1</b></p><p class=x> </p><p>no</p><p class=x>two</p>";
  EXPECT_THAT(Read(html, {{"selector", ".x"}}),
              Has(R"({"content": "one 1\n\ntwo", "matches": 3, "truncated": false})"));
  EXPECT_THAT(Read(html, {{"selector", ".x"}, {"format", "html"}}),
              Has(R"({"content": "one <b>1</b>", "matches": 3, "truncated": true, "format": "html"})"));
  EXPECT_THAT(Read(html, {{"selector", "body"}}), Has(R"({"matches": null, "status": 200})"));
  EXPECT_THAT(Read(html, {{"selector", ".y"}}), FailsWith("engine_error", "not_found"));
  EXPECT_THAT(Read(html, {{"selector", "p["}}), FailsWith("invalid_argument", "bad_selector"));
  EXPECT_THAT(Read(html, {{"waitFor", "p["}}), FailsWith("invalid_argument", "bad_selector"));
  EXPECT_THAT(Read(html, {{"selector", "-p"}}), FailsWith("invalid_argument"));
}

TEST_F(ReadTest, ReadsAtMost200Matches) {
  const Json page =
      Read("<script>for (let i = 1; i <= 250; i++) document.write(`<p>${i}</p>`)</script>", {{"selector", "p"}});
  EXPECT_THAT(page,
              AllOf(Has(R"({"matches": 250, "truncated": true})"), Text("content", ::testing::EndsWith("\n\n200"))));
}

TEST_F(ReadTest, CutsAt100000WholeCharacters) {
  const auto read = [&](int count) {
    return Read(absl::StrCat("<script>document.write('🍐'.repeat(", count, "))</script>"));
  };
  EXPECT_THAT(read(100'000), Has(R"({"truncated": false})"));
  const Json cut = read(100'001);
  EXPECT_THAT(cut, Has(R"({"truncated": true})"));
  EXPECT_EQ(CountChars(StringAt(cut, "content")), 100'000);
}

TEST_F(ReadTest, WaitsForTheFirstDataRequestsAndWhatTheyLeadTo) {
  site.Add("/first", {.body = "/second", .delay_ms = 200});
  site.Add("/second", {.body = "12 in stock", .delay_ms = 200});
  EXPECT_THAT(Read(R"(<p id=p>Loading</p><script>
      const get = url => fetch(url).then(r => r.text());
      get('/first').then(get).then(text => requestAnimationFrame(() => p.textContent = text));</script>)"),
              Has(R"({"content": "12 in stock", "settled": true})"));
}

TEST_F(ReadTest, WaitsWhileThereIsNoText) {
  EXPECT_EQ(Content("<body><script>setTimeout(() => document.body.append('late'), 600)</script>"), "late");
}

TEST_F(ReadTest, ReadsPagesThatNeedFramesObserversAndImages) {
  site.Add("/dot.svg",
           {.body = "<svg xmlns='http://www.w3.org/2000/svg' width='7' height='7'/>", .type = "image/svg+xml"});
  EXPECT_EQ(
      Content("<p id=p>no</p><script>onload = () => requestAnimationFrame(() => p.textContent = 'drawn')</script>"),
      "drawn");
  EXPECT_EQ(Content(R"(<p id=p style="margin: 600px 0 0 1100px">no</p><script>
      new IntersectionObserver(([seen]) => p.textContent = seen.isIntersecting).observe(p)</script>)"),
            "true");
  EXPECT_EQ(Content("<p id=p>no</p><img src=/dot.svg onload='p.textContent = this.width'>"), "7");
  EXPECT_EQ(Content("<script>document.write([innerWidth, innerHeight, screen.width])</script>"), "1280,720,1280");
}

TEST_F(ReadTest, AHangingImageOrRequestOnlyDelaysTheRead) {
  EXPECT_THAT(Read("<p>text</p><img src=/_/silent>"), Has(R"({"content": "text", "settled": false})"));
  EXPECT_THAT(Read("<p>text</p><script>fetch('/_/silent')</script>"), Has(R"({"content": "text", "settled": false})"));
  EXPECT_THAT(Read("<p>text</p><img src=/_/silent>", {{"timeoutMs", 4000}}), Has(R"({"content": "text"})"));
  EXPECT_THAT(Read("<p>text</p><img src=/_/silent>", {{"waitFor", "load"}, {"timeoutMs", 1000}}), FailsWith("timeout"));
}

TEST_F(ReadTest, WaitsForASelectorToShow) {
  EXPECT_EQ(Content("<p>a</p><p id=b hidden>b</p><script>setTimeout(() => b.hidden = false, 400)</script>",
                    {{"waitFor", "#b"}}),
            "a\n\nb");
  EXPECT_THAT(Read("<p>a</p>", {{"waitFor", "#b"}, {"timeoutMs", 1500}}),
              AllOf(FailsWith("timeout"), Text("error", HasSubstr("#b"))));
}

TEST_F(ReadTest, NetworkIdleEndsOnAPageThatPollsForEver) {
  site.Add("/poll", {.body = "x", .delay_ms = 50});
  EXPECT_EQ(Content("<p>live</p><script>setInterval(() => fetch('/poll?' + Date.now()), 100)</script>",
                    {{"waitFor", "networkidle"}}),
            "live");
}

TEST_F(ReadTest, FollowsRedirectsOfEveryKind) {
  const std::string end = site.Page("<p>arrived</p>");
  for (const std::string& start :
       {site.Url("/_/redirect?to=" + end), site.Page("<p>wait</p><script>location.replace('" + end + "')</script>"),
        site.Page("<p>wait</p><script>onload = () => setTimeout(() => location = '" + end + "')</script>"),
        site.Page("<meta http-equiv=refresh content='0;url=" + end + "'><p>wait</p>"),
        site.Add("/refresh", {.body = "wait", .headers = {{"Refresh", "0;url=" + end}}})}) {
    EXPECT_THAT(server.ReadUrl(start), AllOf(Text("content", "arrived"), Text("finalUrl", end), Text("url", start)));
  }
}

TEST_F(ReadTest, WaitsOutAPlaceholderAndAShortRefresh) {
  const std::string next = site.Page("arrived");
  EXPECT_EQ(Content(absl::StrCat("Loading…<script>setTimeout(() => location = '", next, "', 200)</script>")),
            "arrived");
  EXPECT_EQ(Content(absl::StrCat("<meta http-equiv=refresh content='1;url=", next, "'>We have moved")), "arrived");
}

TEST_F(ReadTest, KeepsThePageWhenItStartsADownloadOrOpensDialogs) {
  EXPECT_EQ(Content("<p>thanks</p><script>onload = () => location = '/cases/ledger.html?attachment=1'</script>"),
            "thanks");
  EXPECT_EQ(Content("<script>alert(1); document.write(confirm('?'), ' ', prompt('?'))</script>"), "false null");
}

TEST_F(ReadTest, ReadsDataAsText) {
  const auto read = [&](const std::string& type, const std::string& body, const std::string& format) {
    return StringAt(server.ReadUrl(site.Add("/data", {.body = body, .type = type}), {{"format", format}}), "content");
  };
  for (const std::string format : {"text", "markdown"}) {
    EXPECT_EQ(read("application/json", R"({"a_b": ["<é>",  2]})", format), R"({"a_b": ["<é>",  2]})");
    EXPECT_EQ(read("text/plain; charset=utf-8", "# one\n  *two* é", format), "# one\n  *two* é");
  }
  EXPECT_EQ(read("text/plain", "héllo 日本語", "text"), "héllo 日本語");
  EXPECT_EQ(read("text/plain; charset=iso-8859-1", "h\xE9llo", "text"), "héllo");
  EXPECT_THAT(read("application/xml", "<feed><item>é</item></feed>", "text"), HasSubstr("<item>é</item>"));
  const std::string sandboxed =
      site.Add("/raw", {.body = "raw", .type = "text/plain", .headers = {{"Content-Security-Policy", "sandbox"}}});
  EXPECT_THAT(server.ReadUrl(sandboxed), Has(R"({"content": "raw"})"));
}

TEST_F(ReadTest, AnErrorPageIsReadUnlessItIsEmpty) {
  EXPECT_THAT(server.ReadUrl(site.Add("/a", {.body = "<p>gone</p>", .status = 404})),
              Has(R"({"content": "gone", "status": 404})"));
  EXPECT_THAT(server.ReadUrl(site.Add("/b", {.status = 503})), Has(R"({"code": "http_error", "status": 503})"));
  EXPECT_THAT(server.ReadUrl(site.Add("/c", {.body = "<html></html>", .status = 500})),
              Has(R"({"code": "http_error", "status": 500})"));
  EXPECT_THAT(server.ReadUrl(site.Add("/d", {.status = 401, .headers = {{"WWW-Authenticate", "Basic realm=x"}}})),
              Has(R"({"code": "http_error", "status": 401})"));
}

TEST_F(ReadTest, NamesWhyAPageCannotBeRead) {
  const NameServer names([](const std::string&) { return ""; });
  const Site secure({.certificate = MakeCertificate()});
  site.Add("/loop", {.status = 302, .headers = {{"Location", "/loop"}}});
  const std::map<std::string, std::string> reasons = {
      {site.Add("/a.pdf", {.body = "%PDF-1.4", .type = "application/pdf"}), "download"},
      {site.Url("/cases/ledger.html?attachment=1"), "download"},
      {site.Url("/cases/ledger.html?status=204"), "no_content"},
      {secure.Url(), "certificate"},
      {"http://missing.test/", "dns"},
      {"https://missing.test/", "dns"},
      {site.Page("<script>location = 'http://missing.test/'</script>"), "dns"},
      {site.Url("/loop"), "redirect_loop"},
      {site.Page("<script>location.reload()</script>"), "redirect_loop"},
      {"http://127.0.0.1:4444/", "network"},
  };
  for (const auto& [url, reason] : reasons) EXPECT_THAT(server.ReadUrl(url), FailsWith("engine_error", reason)) << url;
}

TEST_F(ReadTest, AFrozenPageFailsWithTheCause) {
  EXPECT_THAT(Read("<p>a</p><script>for (;;);</script>"), FailsWith("timeout", "page_frozen"));
  EXPECT_EQ(Content("<p>next</p>"), "next");
}

TEST_F(ReadTest, RaisesATinyTimeoutToOneSecond) {
  const auto began = std::chrono::steady_clock::now();
  EXPECT_THAT(server.ReadUrl(site.Url("/_/silent"), {{"timeoutMs", 1}}),
              AllOf(FailsWith("timeout"), Has(R"({"grpc": 4})")));
  EXPECT_GE(std::chrono::steady_clock::now() - began, std::chrono::seconds(1));
}

TEST_F(ReadTest, TakesUrlsAsPeoplePasteThem) {
  const NameServer names([](const std::string& name) { return name == "xn--bcher-kva.test" ? "127.0.0.1" : ""; });
  site.Add("/straße 1", {.body = "found"});
  for (const std::string& url :
       {" \t" + site.Url("/straße 1") + "\r\n", "\u00A0" + site.Url("/stra%C3%9Fe%201") + "\u200B",
        absl::StrCat("HTTP://LocalHost:", site.port(), "/straße 1#top"), site.UrlAt("BÜCHER.test", "/straße 1")}) {
    EXPECT_THAT(server.ReadUrl(url), Has(R"({"content": "found"})")) << url;
  }
}

TEST_F(ReadTest, NamesWalls) {
  site.Add("/account/login",
           {.body = "<h1>Welcome back</h1><form><input name=u><input type=password><button>Go</button></form>"});
  const std::map<std::string, std::string> blockers = {
      {site.Page("<h1>One more step</h1><div class=g-recaptcha data-sitekey=x></div>"), "captcha"},
      {site.Page("<title>Just a moment...</title><p>Checking your browser before you go on.</p>") + "?status=503",
       "bot_check"},
      {site.Page("<div style='position:fixed;inset:0'><p>We use cookies.</p><button>Accept all</button></div>"),
       "consent"},
      {site.Url("/_/redirect?to=/account/login"), "login"},
      {site.Page("<div id=app></div>"), "empty"},
  };
  for (const auto& [url, blocker] : blockers) {
    const Json page = server.ReadUrl(url);
    EXPECT_THAT(page, AllOf(Has(R"({"blocked": true})"), Text("blocker", blocker), Text("blockerGuidance", Not(""))));
    EXPECT_EQ(FlagAt(page, "loginRequired"), blocker == "login");
  }
}

TEST_F(ReadTest, AnArticleAboutCaptchasWithALoginBoxAndABannerIsNoWall) {
  std::string html = "<title>Are you a robot?</title><form><input><input type=password><button>Sign in</button></form>";
  for (int i = 0; i < 8; ++i)
    html += "<p>Sites ask you to solve the captcha and verify you are human, which tires everybody.</p>";
  html += "<div style='position:fixed;bottom:0;left:0;right:0'>We use cookies <button>Accept</button></div>";
  EXPECT_THAT(Read(html), Has(R"({"status": 200, "blocked": null, "blocker": null})"));
}

TEST(ReadSettingsTest, AppliesTheChosenBrowsersSettings) {
  const TestServer server(Json::parse(R"({"browsers": [{"name": "plain"}, {"name": "berlin", "locale": "de-DE",
      "timezone": "Europe/Berlin", "userAgent": "Reader/1", "viewport": {"width": 400, "height": 300}}]})"));
  Site site;
  const std::string url = site.Page(
      "<script>document.write([innerWidth, navigator.language, 1.5.toLocaleString(), new Date(0).getHours()].join(' "
      "'))</script>");
  EXPECT_THAT(server.ReadUrl(url), Text("content", "1280 en-US 1.5 0"));
  EXPECT_THAT(server.ReadUrl(url, {{"browser", "berlin"}}), Text("content", "400 de-DE 1,5 1"));
  EXPECT_EQ(site.requests().back().headers["user-agent"], "Reader/1");
  EXPECT_THAT(server.ReadUrl(url, {{"browser", "other"}}), FailsWith("BROWSER_PROFILE_NOT_FOUND"));
}

}  // namespace
}  // namespace browserd::testing
