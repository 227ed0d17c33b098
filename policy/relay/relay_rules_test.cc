#include "policy/relay/relay_rules.h"

#include <gmock/gmock.h>

#include "tests/support/matchers.h"

namespace browserd::testing {
namespace {

using enum Addressee;

RelayScope Shop(bool own_jar = false) { return {.own_jar = own_jar, .tabs = {"mine"}, .hosts = {"www.shop.example"}}; }

struct Row {
  Addressee to;
  const char* method;
  const char* params;
  // The code of the refusal, or the parameters that go on; null for the same ones.
  const char* outcome = nullptr;
};

void ExpectOutcomes(const RelayScope& scope, std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    const absl::StatusOr<Json> passed = VetCommand(scope, row.to, row.method, Json::parse(row.params));
    const std::string expected = row.outcome == nullptr ? row.params : row.outcome;
    EXPECT_EQ(passed.ok() ? DumpJson(*passed) : CodeOf(passed.status()),
              expected.starts_with('{') ? DumpJson(Json::parse(expected)) : expected)
        << row.method << row.params;
  }
}

constexpr const char* kDenied = "permission_denied";

TEST(RelayRules, RelaysOnlyListedMethods) {
  for (const char* method : {"Browser.close",
                             "Browser.grantPermissions",
                             "DOM.getFileInfo",
                             "DOM.setFileInputFiles",
                             "DOMStorage.getDOMStorageItems",
                             "Extensions.loadUnpacked",
                             "IndexedDB.requestData",
                             "Network.clearBrowserCookies",
                             "Network.getAllCookies",
                             "Network.loadNetworkResource",
                             "Page.disable",
                             "Page.setDownloadBehavior",
                             "Security.setIgnoreCertificateErrors",
                             "Storage.clearCookies",
                             "SystemInfo.getInfo",
                             "Target.attachToBrowserTarget",
                             "Target.attachToTarget",
                             "Target.exposeDevToolsProtocol",
                             "Target.getTargets",
                             "Target.sendMessageToTarget",
                             "Target.setDiscoverTargets",
                             "Tracing.start",
                             "page.navigate",
                             ""}) {
    ExpectOutcomes(Shop(), {{kBrowser, method, "{}", "unsupported"}, {kPage, method, "{}", "unsupported"}});
  }
  // On the browser's own session this would take in every tab, and on a page's the others would skip their checks.
  ExpectOutcomes(Shop(), {{kBrowser, "Fetch.enable", "{}", "unsupported"},
                          {kPage, "Target.createTarget", R"({"url":"about:blank"})", "unsupported"},
                          {kPage, "Storage.getCookies", "{}", "unsupported"}});
}

TEST(RelayRules, KeepsToTheChannelsOwnTabs) {
  ExpectOutcomes(
      Shop(),
      {{kBrowser, "Target.closeTarget", R"({"targetId":"mine"})"},
       {kBrowser, "Target.closeTarget", R"({"targetId":"theirs"})", kDenied},
       {kBrowser, "Target.getTargetInfo", "{}", kDenied},
       {kBrowser, "Target.createBrowserContext", R"({"proxyServer":"direct://"})", "{}"},
       {kBrowser, "Target.createTarget", R"({"url":"about:blank","browserContextId":"x","hidden":true})",
        R"({"url":"about:blank"})"},
       {kPage, "Target.setAutoAttach", R"({"filter":[{"type":"iframe"},{"type":"service_worker"},{}]})",
        R"({"autoAttach":true,"waitForDebuggerOnStart":true,"flatten":true,"filter":[{"type":"iframe"}]})"},
       {kPage, "Page.createIsolatedWorld", R"({"frameId":"f","grantUniveralAccess":true})", R"({"frameId":"f"})"}});
}

TEST(RelayRules, KeepsLocalFilesOut) {
  ExpectOutcomes(
      Shop(),
      {{kPage, "Page.navigate", R"({"url":"https://shop.example/"})"},
       {kPage, "Page.navigate", R"({"url":"file:///notes.txt"})", kDenied},
       {kPage, "Page.navigate", R"({"url":" FILE:///notes.txt"})", kDenied},
       {kPage, "Page.navigate", R"({"url":"chrome://settings"})", kDenied},
       {kPage, "Page.navigate", R"({"url":"devtools://devtools/"})", kDenied},
       {kPage, "Page.navigate", R"({"url":"view-source:https://shop.example/"})", kDenied},
       {kPage, "Page.navigate", R"({"url":["https://shop.example/"]})", kDenied},
       {kPage, "Page.navigate", "7", kDenied},
       {kBrowser, "Target.createTarget", R"({"url":"file:///notes.txt"})", kDenied},
       {kPage, "Fetch.continueRequest", R"({"requestId":"1","url":"file:///notes.txt"})", kDenied},
       {kPage, "Input.dispatchDragEvent", R"({"data":{"items":[{"mimeType":"text/plain","data":"file:"}]}})"},
       {kPage, "Input.dispatchDragEvent", R"({"data":{"files":["/notes.txt"]}})", kDenied},
       {kPage, "Input.dispatchDragEvent", R"({"data":{"items":[{"mimeType":"text/uri-list","data":"File:///a"}]}})",
        kDenied},
       {kBrowser, "Browser.setDownloadBehavior", R"({"behavior":"allow","downloadPath":"/home"})", "unsupported"}});
}

TEST(RelayRules, KeepsKeysFromTheClipboardAndChromesShortcuts) {
  constexpr const char* kKey = "Input.dispatchKeyEvent";
  ExpectOutcomes(Shop(),
                 {{kPage, kKey, R"({"windowsVirtualKeyCode":86,"modifiers":8})"},
                  {kPage, kKey, R"({"windowsVirtualKeyCode":65,"modifiers":2})"},
                  {kPage, kKey, R"({"windowsVirtualKeyCode":86,"modifiers":2})", kDenied},
                  {kPage, kKey, R"({"windowsVirtualKeyCode":86,"modifiers":12})", kDenied},
                  {kPage, kKey, R"({"windowsVirtualKeyCode":65622,"modifiers":2})", kDenied},
                  {kPage, kKey, R"({"windowsVirtualKeyCode":45,"modifiers":8})", kDenied},
                  {kPage, kKey, R"({"key":"Paste"})", kDenied},
                  {kPage, kKey, R"({"key":"o","commands":["paste"],"nativeVirtualKeyCode":32})", R"({"key":"o"})"}});
}

TEST(RelayRules, ChangesOnlyTheCookiesOfHostsThatWereShown) {
  constexpr const char* kSet = "Storage.setCookies";
  ExpectOutcomes(
      Shop(),
      {{kBrowser, kSet, R"({"cookies":[{"url":"https://www.shop.example/"},{"domain":".shop.example"}]})"},
       {kBrowser, kSet, R"({"cookies":[{"domain":".shop.example"},{"domain":"bank.example"}]})", kDenied},
       {kBrowser, kSet, R"({"cookies":[{"url":"https://www.shop.example/","domain":"bank.example"}]})", kDenied},
       {kBrowser, kSet, R"({"cookies":[{"domain":".hop.example"}]})", kDenied},
       {kBrowser, kSet, R"({"cookies":"all"})", kDenied},
       {kPage, "Network.deleteCookies", R"({"name":"id","domain":"www.shop.example"})"},
       {kPage, "Network.deleteCookies", R"({"name":"id","url":"https://bank.example/"})", kDenied},
       {kPage, "Network.deleteCookies", R"({"name":"id"})", kDenied},
       {kPage, "Fetch.fulfillRequest", R"({"responseHeaders":[{"name":"Set-Cookie"}]})", kDenied},
       {kPage, "Fetch.continueResponse", R"({"binaryResponseHeaders":""})", kDenied}});
  ExpectOutcomes(Shop(true), {{kBrowser, kSet, R"({"cookies":[{"domain":"bank.example"}]})"}});
}

TEST(RelayRules, ShowsOnlyTheCookiesOfHostsThatWereShown) {
  const Json jar = Json::parse(R"({"cookies":[{"domain":".shop.example"},{"domain":"shop.example"},
      {"domain":"www.shop.example"},{"domain":"mail.shop.example"},{"domain":".bank.example"}]})");
  for (const char* method : {"Storage.getCookies", "Network.getCookies"}) {
    Json result = jar;
    VetResult(Shop(true), method, result);
    EXPECT_EQ(result, jar);
    VetResult(Shop(), method, result);
    EXPECT_THAT(result, Has(R"({"cookies":[{"domain":".shop.example"},{"domain":"www.shop.example"}]})"));
  }
}

TEST(RelayRules, TrafficShowsNoCookies) {
  for (const char* method :
       {"Fetch.requestPaused", "Fetch.authRequired", "Network.responseReceived", "Network.responseReceivedExtraInfo",
        "Network.requestWillBeSentExtraInfo", "Network.webSocketWillSendHandshakeRequest", "Target.targetCreated"}) {
    Json event = Json::parse(R"({"requestId":"1","request":{"headers":{"Cookie":"secret"}},
        "response":{"headers":{"set-cookie":"secret"},"requestHeaders":{"cookie":"secret"}},
        "responseHeaders":[{"name":"Set-Cookie","value":"secret"}]})");
    if (VetEvent(method, event))
      EXPECT_THAT(DumpJson(event), AllOf(HasSubstr("requestId"), Not(HasSubstr("secret")))) << method;
  }
  Json event = Json::parse(R"({"request":{"headers":{"Accept":"*/*","Cookie":"secret"}}})");
  EXPECT_TRUE(VetEvent("Fetch.requestPaused", event));
  EXPECT_EQ(DumpJson(event), R"({"request":{"headers":{"Accept":"*/*"}}})");
}

TEST(RelayRules, TellsTheWebFromTheMachine) {
  for (const char* url :
       {"", "about:blank#blocked", "about:srcdoc", "https://shop.example/", "blob:https://shop.example/1",
        "blob:null/1", "data:text/html,hi", "chrome-error://chromewebdata/"}) {
    EXPECT_TRUE(MayDrive(url) && !IsLocalUrl(url)) << url;
  }
  for (const char* url :
       {"file:///notes.txt", "chrome://settings/", "chrome-extension://abc/popup.html", "about:version",
        "devtools://devtools/", "view-source:https://shop.example/", "blob:chrome-extension://abc/1"}) {
    EXPECT_TRUE(!MayDrive(url) && IsLocalUrl(url)) << url;
  }
  EXPECT_FALSE(MayDrive("mailto:a@shop.example") || IsLocalUrl("mailto:a@shop.example"));
}

}  // namespace
}  // namespace browserd::testing
