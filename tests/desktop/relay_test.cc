// The relay in front of a real Chromium, asked directly for what our own server never asks.
#include <absl/strings/str_cat.h>

#include "engine/relay/personal_chrome.h"
#include "tests/support/files.h"
#include "tests/support/loop_test.h"
#include "tests/support/matchers.h"
#include "tests/support/name_server.h"
#include "tests/support/site.h"
#include "tests/support/subprocess.h"

namespace browserd::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

constexpr const char* kNoSession = R"({"error": {"code": -32001}})";
constexpr const char* kRefused = R"({"error": {"code": -32000}})";

// The parameter says whether the relay attaches to a Chromium that the person started.
class RelayTest : public LoopTest, public ::testing::WithParamInterface<bool>, public Relay::Listener {
 protected:
  struct Tab {
    int channel = 0;
    std::string id;
    std::string session;
  };

  void SetUp() override {
    ChromeOptions options{.profile = ScratchPath("profile"), .headless = true};
    options.private_hosts = *PrivateHosts::Parse({"127.0.0.1", "localhost"});
    if (GetParam()) {
      theirs.emplace(std::vector<std::string>{"chromium-headless-shell", "--remote-debugging-port=0",
                                              "--site-per-process", "--user-data-dir=" + options.profile.string(),
                                              site.Page("<title>Diary</title>")});
      ASSERT_TRUE(Eventually([&] { return Contents(options.profile / "DevToolsActivePort").contains('\n'); }))
          << theirs->err();
      const int port = std::stoi(Contents(options.profile / "DevToolsActivePort"));
      options.attach = debugger = absl::StrCat("http://127.0.0.1:", port);
    }
    ASSERT_EQ(Finish(chrome.Open(Call(loop, 60s), options)), absl::OkStatus());
  }

  void TearDown() override {
    loop.Spawn(chrome.Close());
    loop.io().restart();
    loop.io().run();
  }

  // The first message on the channel that has `expected` in it.
  Json Await(int channel, const Json& expected) {
    const auto find = [&] {
      return std::ranges::find_if(heard[channel], [&](const Json& known) { return Includes(known, expected); });
    };
    const auto arrived = [&] { return find() != heard[channel].end(); };
    EXPECT_EQ(Finish(Call(loop, 30s).Until(changed, arrived)), absl::OkStatus()) << expected;
    return arrived() ? *find() : Json();
  }

  Json Ask(const Tab& to, const std::string& method, const Json& params = Json::object()) {
    chrome.relay().FromServer(
        to.channel, DumpJson({{"id", ++last_id}, {"sessionId", to.session}, {"method", method}, {"params", params}}));
    return Await(to.channel, {{"id", last_id}});
  }

  Json Eval(const Tab& tab, const std::string& script) {
    return At(Ask(tab, "Runtime.evaluate", {{"expression", script}, {"awaitPromise", true}, {"userGesture", true}}),
              "result", "result", "value");
  }

  Tab Take(int channel, const Json& about) {
    const Json event = Await(channel, {{"method", "Target.attachedToTarget"}, {"params", {{"targetInfo", about}}}});
    const Tab tab{channel, StringAt(event, "params", "targetInfo", "targetId"), StringAt(event, "params", "sessionId")};
    Ask(tab, "Runtime.runIfWaitingForDebugger");
    return tab;
  }

  Tab Open(int channel, const std::string& url, bool own_jar = false) {
    chrome.relay().Open(channel, own_jar);
    if (own_jar) Ask({channel}, "Target.createBrowserContext");
    const Json made = Ask({channel}, "Target.createTarget", {{"url", "about:blank"}});
    const Tab tab = Take(channel, Pick(At(made, "result"), {"targetId"}));
    Ask(tab, "Network.enable");
    Ask(tab, "Page.navigate", {{"url", url}});
    Await(channel, {{"method", "Page.frameNavigated"}, {"params", {{"frame", {{"url", url}}}}}});
    return tab;
  }

  void ToServer(int channel, std::string cdp) override {
    heard[channel].push_back(Json::parse(cdp));
    changed.Emit();
  }
  void LoadFailed(int, const HostPort& server, const absl::Status& why) override {
    failures.push_back(server.host + " " + CodeOf(why));
  }
  void Opened(const std::string& url) override { opened.push_back(url); }
  void Ended(int channel) override { ended.push_back(channel); }

  Site site;
  std::optional<Subprocess> theirs;
  std::string debugger;
  std::map<int, std::vector<Json>> heard;
  std::vector<std::string> failures;
  std::vector<std::string> opened;
  std::vector<int> ended;
  Signal<> changed;
  int last_id = 0;
  PersonalChrome chrome{loop, *this};
};

TEST_P(RelayTest, AChannelHasOnlyItsOwnTabsAndTheirPopups) {
  const Tab first = Open(1, site.Page("first"));
  const Tab second = Open(2, site.Page("second"));
  Eval(first, absl::StrCat("setTimeout(() => open('", site.Page("popup"), "', '', 'noopener'))"));
  const Tab popup = Take(1, {{"openerId", first.id}});

  EXPECT_THAT(Ask({2, first.id, first.session}, "Runtime.evaluate", {{"expression", "1"}}), Has(kNoSession));
  EXPECT_THAT(Ask({2}, "Target.closeTarget", {{"targetId", first.id}}), Has(kRefused));
  EXPECT_THAT(Ask({2}, "Target.getTargets"), Has(R"({"error": {"code": -32601}})"));
  EXPECT_THAT(DumpJson(heard[2]), AllOf(Not(HasSubstr(popup.id)), Not(HasSubstr(first.id))));
  const auto is_attachment = [](const Json& message) {
    return StringAt(message, "method") == "Target.attachedToTarget";
  };
  EXPECT_EQ(std::ranges::count_if(heard[1], is_attachment), 2);

  EXPECT_TRUE(Ask(second, "Target.detachFromTarget", {{"sessionId", first.session}}).contains("error"));
  EXPECT_EQ(
      Eval(second, "new Promise(done => new Worker('data:,postMessage(7)').onmessage = event => done(event.data))"), 7);

  // A message that is not CDP ends its channel and no other.
  chrome.relay().FromServer(1, "[");
  EXPECT_THAT(ended, ElementsAre(1));
  EXPECT_EQ(Eval(second, "document.body.innerText"), "second");
}

TEST_P(RelayTest, TheJarShowsOnlyWhatTheChannelHasOpened) {
  site.Add("/login", {.body = "in", .headers = {{"Set-Cookie", "id=sesame; HttpOnly"}}});
  Open(1, site.UrlAt("localhost", "/login"));
  EXPECT_THAT(DumpJson(Ask({1}, "Storage.getCookies")), HasSubstr("sesame"));
  EXPECT_THAT(opened, ElementsAre(site.UrlAt("localhost", "/login")));

  const Tab other = Open(2, site.Page("elsewhere"));
  Eval(other,
       absl::StrCat("fetch('", site.UrlAt("localhost", "/login"), "', {mode: 'no-cors', credentials: 'include'})"));
  Ask({2}, "Storage.getCookies");
  Ask(other, "Network.getCookies", {{"urls", {site.UrlAt("localhost")}}});
  EXPECT_THAT(Ask(other, "Network.deleteCookies", {{"name", "id"}, {"domain", "localhost"}}), Has(kRefused));
  EXPECT_THAT(DumpJson(heard[2]), Not(HasSubstr("sesame")));

  // A channel with a jar of its own sees all of that one, and never the person's.
  Open(3, site.UrlAt("localhost", "/cases/arrived.html"), true);
  EXPECT_THAT(Ask({3}, "Storage.getCookies"), Has(R"({"result": {"cookies": []}})"));
  chrome.relay().Open(4, true);
  EXPECT_THAT(Ask({4}, "Storage.getCookies"), Has(kRefused));
}

TEST_P(RelayTest, LocalFilesAreNeitherReadNorWritten) {
  const std::string file = WriteScratch("notes.txt", "my notes");
  const Tab tab = Open(1, site.Page("<input type=file>"));
  EXPECT_THAT(Ask(tab, "Page.navigate", {{"url", "file://" + file}}), Has(kRefused));
  Eval(tab, absl::StrCat("location = 'file://", file, "'"));
  EXPECT_EQ(Eval(tab, "location.protocol"), "http:");

  Ask(tab, "Page.navigate", {{"url", site.Url("/cases/arrived.html?attachment=1")}});
  Await(1, {{"method", "Page.downloadProgress"}, {"params", {{"state", "canceled"}}}});
}

TEST_P(RelayTest, PrivateHostsAreRefusedWhateverTheServerAllows) {
  const Site forbidden(Site::Options{"127.0.0.2"});
  const NameServer names([](const std::string&) { return "127.0.0.2"; });
  site.Add("/frame", {.body = absl::StrCat("<script>fetch('", forbidden.Url(), "', {mode: 'no-cors'})",
                                           ".finally(() => parent.postMessage('tried', '*'))</script>")});
  const Tab tab = Open(1, site.Page("home"));
  EXPECT_EQ(
      Eval(tab,
           absl::StrCat(
               "new Promise(done => { onmessage = event => done(event.data); document.body.innerHTML = '<iframe src=",
               site.UrlAt("localhost", "/frame"), "></iframe>' })")),
      "tried");
  Eval(tab, absl::StrCat("setTimeout(() => open('", forbidden.Url(), "'))"));
  const Tab popup = Take(1, {{"openerId", tab.id}});
  Await(1, {{"method", "Page.frameNavigated"}, {"sessionId", popup.session}});

  Ask(tab, "Page.navigate", {{"url", forbidden.UrlAt("printer.example")}});
  Await(1, {{"method", "Page.frameNavigated"},
            {"params", {{"frame", {{"unreachableUrl", forbidden.UrlAt("printer.example")}}}}}});
  EXPECT_THAT(failures, Contains("printer.example blocked_private_host"));
  EXPECT_THAT(forbidden.requests(), ::testing::IsEmpty());
  // Chrome may open a connection ahead of a request, which only the proxy can stop.
  if (!GetParam()) EXPECT_EQ(forbidden.connections(), 0);
  if (GetParam()) {
    EXPECT_THAT(Ask(tab, "Page.navigate", {{"url", debugger + "/json/list"}}),
                Has(R"({"result": {"errorText": "net::ERR_ACCESS_DENIED"}})"));
  }
}

INSTANTIATE_TEST_SUITE_P(Chrome, RelayTest, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Attached" : "Started"; });

}  // namespace
}  // namespace browserd::testing
