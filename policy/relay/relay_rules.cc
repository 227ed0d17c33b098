#include "policy/relay/relay_rules.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>

#include "policy/error.h"
#include "policy/keys.h"
#include "policy/text.h"
#include "policy/url.h"

namespace browserd {

namespace {

// Checks a command's parameters, and may rewrite them.
using Rule = absl::Status (*)(const RelayScope& scope, Json& params);
using Rules = absl::flat_hash_map<std::string_view, Rule>;

absl::Status Refuse(std::string_view what) {
  return Error(code::kForbidden, absl::StrCat("the desktop does not allow ", what));
}

absl::Status RefuseIf(bool refused, std::string_view what) { return refused ? Refuse(what) : absl::OkStatus(); }

std::string HostOf(std::string_view url) {
  const absl::StatusOr<Url> parsed = ParsePageUrl(url);
  return parsed.ok() ? parsed->server.host : "";
}

// Whether a cookie of this domain would be sent to a host that the channel has shown.
bool CoversCookie(const RelayScope& scope, std::string_view domain) {
  return scope.own_jar || std::ranges::any_of(scope.hosts, [&](const std::string& host) {
           return domain.starts_with('.') ? absl::StrCat(".", host).ends_with(domain) : host == domain;
         });
}

absl::Status OneCookie(const RelayScope& scope, Json& cookie) {
  const bool has_url = cookie.contains("url");
  const bool has_domain = cookie.contains("domain");
  return RefuseIf((!has_url && !has_domain) || (has_url && !CoversCookie(scope, HostOf(StringAt(cookie, "url")))) ||
                      (has_domain && !CoversCookie(scope, StringAt(cookie, "domain"))),
                  "changing the cookies of a host that the session has not opened");
}

absl::Status SetCookies(const RelayScope& scope, Json& params) {
  params = Pick(params, {"cookies"});
  for (Json& cookie : params["cookies"]) RETURN_IF_ERROR(OneCookie(scope, cookie));
  return absl::OkStatus();
}

absl::Status AsItIs(const RelayScope&, Json&) { return absl::OkStatus(); }

absl::Status NoParameters(const RelayScope&, Json& params) {
  params = Json::object();
  return absl::OkStatus();
}

absl::Status OwnTab(const RelayScope& scope, Json& params) {
  params = Pick(params, {"targetId"});
  return RefuseIf(!scope.tabs.contains(StringAt(params, "targetId")), "touching a tab that the session did not open");
}

absl::Status BlankTab(const RelayScope&, Json& params) {
  params = Pick(params, {"url"});
  return RefuseIf(StringAt(params, "url") != "about:blank", "a new tab that is not blank");
}

absl::Status Navigate(const RelayScope&, Json& params) {
  params = Pick(params, {"url", "frameId"});
  const std::string& url = StringAt(params, "url");
  return RefuseIf(url != "about:blank" && !IsWebUrl(url), "pages other than http and https");
}

// Shared and service workers serve the person's tabs too.
absl::Status AttachToFrames(const RelayScope&, Json& params) {
  Json filter = Json::array();
  for (const Json& entry : At(params, "filter")) {
    const std::string& type = StringAt(entry, "type");
    if ((type == "iframe" || type == "worker") && !FlagAt(entry, "exclude")) filter.push_back({{"type", type}});
  }
  params = {{"autoAttach", !filter.empty()}, {"waitForDebuggerOnStart", true}, {"flatten", true}, {"filter", filter}};
  return absl::OkStatus();
}

// A page's session knows only its own children.
absl::Status OwnChild(const RelayScope&, Json& params) {
  params = Pick(params, {"sessionId"});
  return absl::OkStatus();
}

absl::Status PlainWorld(const RelayScope&, Json& params) {
  params = Pick(params, {"frameId", "worldName"});
  return absl::OkStatus();
}

// The console's own functions can write to the clipboard and open DevTools.
absl::Status PlainScript(const RelayScope&, Json& params) {
  params.erase("includeCommandLineAPI");
  return absl::OkStatus();
}

absl::Status KeyForThePage(const RelayScope&, Json& params) {
  constexpr int kInsertKey = 45;
  // With a native code, a key that the page ignores goes on to Chrome's own shortcuts; `commands` can paste.
  params = Pick(params, {"type", "key", "code", "windowsVirtualKeyCode", "modifiers", "text", "unmodifiedText",
                         "location", "autoRepeat", "isKeypad"});
  const auto modifiers = static_cast<unsigned>(IntAt(params, "modifiers"));
  // Chromium keeps 16 bits of it.
  const auto key = static_cast<uint16_t>(IntAt(params, "windowsVirtualKeyCode"));
  const auto is_whole = [&](const char* name) { return !params.contains(name) || params[name].is_number_integer(); };
  const bool pastes = ((modifiers & (kControl | kMeta)) != 0 && key == 'V') ||
                      ((modifiers & kShift) != 0 && key == kInsertKey) || StringAt(params, "key") == "Paste";
  return RefuseIf(pastes || !is_whole("modifiers") || !is_whole("windowsVirtualKeyCode"),
                  "pasting the person's clipboard");
}

absl::Status DragWithoutFiles(const RelayScope&, Json& params) {
  const auto names_file = [](const Json& item) {
    return absl::EqualsIgnoreCase(StringAt(item, "mimeType"), "text/uri-list") &&
           absl::StrContainsIgnoreCase(StringAt(item, "data"), "file:");
  };
  return RefuseIf(!At(params, "data", "files").empty() || std::ranges::any_of(At(params, "data", "items"), names_file),
                  "dragging local files");
}

absl::Status SameUrl(const RelayScope&, Json& params) {
  return RefuseIf(params.contains("url"), "changing the URL of a request");
}

bool SetsCookie(const Json& header) { return absl::EqualsIgnoreCase(StringAt(header, "name"), "set-cookie"); }

absl::Status ResponseWithoutCookies(const RelayScope&, Json& params) {
  return RefuseIf(
      params.contains("binaryResponseHeaders") || std::ranges::any_of(At(params, "responseHeaders"), SetsCookie),
      "setting cookies through a made-up response");
}

const Rules& BrowserRules() {
  static const Rules kRules = {
      {"Browser.getVersion", NoParameters},
      {"Storage.getCookies", NoParameters},
      {"Storage.setCookies", SetCookies},
      {"Target.closeTarget", OwnTab},
      {"Target.createBrowserContext", NoParameters},
      {"Target.createTarget", BlankTab},
      {"Target.disposeBrowserContext", NoParameters},
      {"Target.getTargetInfo", OwnTab},
      {"Target.setAutoAttach", NoParameters},
  };
  return kRules;
}

const Rules& PageRules() {
  static const Rules kRules = {
      {"DOM.describeNode", AsItIs},
      {"DOM.getFrameOwner", AsItIs},
      {"DOM.resolveNode", AsItIs},
      {"DOMDebugger.getEventListeners", AsItIs},
      {"Emulation.setDeviceMetricsOverride", AsItIs},
      {"Emulation.setEmulatedMedia", AsItIs},
      {"Emulation.setFocusEmulationEnabled", AsItIs},
      {"Emulation.setLocaleOverride", AsItIs},
      {"Emulation.setTimezoneOverride", AsItIs},
      {"Emulation.setTouchEmulationEnabled", AsItIs},
      {"Emulation.setUserAgentOverride", AsItIs},
      {"Fetch.continueRequest", SameUrl},
      {"Fetch.continueResponse", ResponseWithoutCookies},
      {"Fetch.continueWithAuth", AsItIs},
      {"Fetch.disable", AsItIs},
      {"Fetch.enable", AsItIs},
      {"Fetch.failRequest", AsItIs},
      {"Fetch.fulfillRequest", ResponseWithoutCookies},
      {"Fetch.takeResponseBodyAsStream", AsItIs},
      {"IO.close", AsItIs},
      {"IO.read", AsItIs},
      {"IO.resolveBlob", AsItIs},
      {"Input.dispatchDragEvent", DragWithoutFiles},
      {"Input.dispatchKeyEvent", KeyForThePage},
      {"Input.dispatchMouseEvent", AsItIs},
      {"Input.insertText", AsItIs},
      {"Input.setInterceptDrags", AsItIs},
      {"Network.deleteCookies", OneCookie},
      {"Network.emulateNetworkConditions", AsItIs},
      {"Network.emulateNetworkConditionsByRule", AsItIs},
      {"Network.enable", AsItIs},
      {"Network.getCookies", AsItIs},
      {"Network.getResponseBody", AsItIs},
      {"Network.setBypassServiceWorker", AsItIs},
      {"Page.addScriptToEvaluateOnNewDocument", PlainScript},
      {"Page.bringToFront", AsItIs},
      {"Page.captureScreenshot", AsItIs},
      {"Page.createIsolatedWorld", PlainWorld},
      {"Page.enable", AsItIs},
      {"Page.getFrameTree", AsItIs},
      {"Page.getLayoutMetrics", AsItIs},
      {"Page.getNavigationHistory", AsItIs},
      {"Page.handleJavaScriptDialog", AsItIs},
      {"Page.navigate", Navigate},
      {"Page.navigateToHistoryEntry", AsItIs},
      {"Page.printToPDF", AsItIs},
      {"Page.reload", AsItIs},
      {"Page.screencastFrameAck", AsItIs},
      {"Page.setInterceptFileChooserDialog", AsItIs},
      {"Page.setLifecycleEventsEnabled", AsItIs},
      {"Page.startScreencast", AsItIs},
      {"Page.stopLoading", AsItIs},
      {"Page.stopScreencast", AsItIs},
      {"Runtime.addBinding", AsItIs},
      {"Runtime.callFunctionOn", AsItIs},
      {"Runtime.enable", AsItIs},
      {"Runtime.evaluate", PlainScript},
      {"Runtime.getIsolateId", AsItIs},
      {"Runtime.getProperties", AsItIs},
      {"Runtime.releaseObject", AsItIs},
      {"Runtime.releaseObjectGroup", AsItIs},
      {"Runtime.runIfWaitingForDebugger", AsItIs},
      {"Runtime.terminateExecution", AsItIs},
      {"Target.detachFromTarget", OwnChild},
      {"Target.setAutoAttach", AttachToFrames},
  };
  return kRules;
}

template <typename Predicate>
void EraseIf(Json& parent, const char* key, Predicate unwanted) {
  if (At(parent, key).is_array()) std::erase_if(parent[key].get_ref<Json::array_t&>(), unwanted);
}

// A page can have a request made to any site, so its traffic would show the whole jar.
void DropCookieHeaders(Json& params) {
  EraseIf(params, "responseHeaders", SetsCookie);
  for (const char* part : {"request", "response", "redirectResponse"}) {
    if (!At(params, part, "headers").is_object()) continue;
    Json& message = params[part];
    for (const char* raw : {"headersText", "requestHeaders", "requestHeadersText"}) message.erase(raw);
    std::erase_if(message["headers"].get_ref<Json::object_t&>(), [](const auto& header) {
      return absl::EqualsIgnoreCase(header.first, "cookie") || absl::EqualsIgnoreCase(header.first, "set-cookie");
    });
  }
}

bool IsEmptyPage(std::string_view url) { return url.starts_with("about:blank") || url.starts_with("about:srcdoc"); }

}  // namespace

absl::StatusOr<Json> VetCommand(const RelayScope& scope, Addressee to, std::string_view method, Json params) {
  const Rules& rules = to == Addressee::kBrowser ? BrowserRules() : PageRules();
  const auto rule = rules.find(method);
  if (rule == rules.end()) return Error(code::kUnsupported, absl::StrCat("the desktop does not relay ", Quote(method)));
  if (!params.is_object()) params = Json::object();
  RETURN_IF_ERROR(rule->second(scope, params));
  return absl::StatusOr<Json>(std::in_place, std::move(params));
}

void VetResult(const RelayScope& scope, std::string_view method, Json& result) {
  if (!method.ends_with(".getCookies")) return;
  EraseIf(result, "cookies", [&](const Json& cookie) { return !CoversCookie(scope, StringAt(cookie, "domain")); });
}

bool VetEvent(std::string_view method, Json& params) {
  static constexpr auto kTraffic = std::to_array<std::string_view>(
      {"Fetch.authRequired", "Fetch.requestPaused", "Network.dataReceived", "Network.loadingFailed",
       "Network.loadingFinished", "Network.requestWillBeSent", "Network.responseReceived"});
  if (std::ranges::contains(kTraffic, method)) {
    DropCookieHeaders(params);
    return true;
  }
  if (method == "Network.responseReceivedExtraInfo") {
    params = Pick(params, {"requestId", "statusCode"});
    return true;
  }
  if (method == "Runtime.executionContextCreated") return !IsLocalUrl(StringAt(params, "context", "origin"));
  return method.starts_with("Page.") || method.starts_with("Runtime.") || method.starts_with("Inspector.") ||
         method == "Input.dragIntercepted";
}

bool MayDrive(std::string_view url) {
  if (url.starts_with("blob:")) return url.starts_with("blob:null/") || IsWebUrl(url.substr(url.find(':') + 1));
  return url.empty() || IsWebUrl(url) || IsEmptyPage(url) || url.starts_with("data:") ||
         url.starts_with("chrome-error:");
}

bool IsLocalUrl(std::string_view url) {
  static constexpr auto kLocal =
      std::to_array<std::string_view>({"about:", "blob:", "brave:", "chrome",
                                       "devtools:", "edge:", "file:", "filesystem:", "isolated-app:", "view-source:"});
  return !MayDrive(url) && std::ranges::any_of(kLocal, [&](std::string_view start) { return url.starts_with(start); });
}

}  // namespace browserd
