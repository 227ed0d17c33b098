#include "engine/page/navigation.h"

namespace browserd {
namespace {

// A page can announce a navigation and then not make it, with no event to say so.
constexpr Duration kAnnouncementLife = 1s;
// A page that refreshes to another later than this is meant to be read.
constexpr Duration kMaxRedirectDelay = 2s;

}  // namespace

void Navigation::OnEvent(std::string_view method, const Json& params) {
  if (method == "Page.frameNavigated") {
    if (StringAt(params, "frame", "id") == frame_id_) OnArrival(At(params, "frame"));
  } else if (method == "Page.domContentEventFired") {
    parsed_at_ = parsed_at_.value_or(loop_.Now());
  } else if (method == "Page.loadEventFired") {
    parsed_at_ = parsed_at_.value_or(loop_.Now());
    loaded_at_ = loop_.Now();
  } else if (method == "Page.javascriptDialogOpening") {
    asks_to_leave_ = StringAt(params, "type") == "beforeunload";
  } else if (method == "Page.javascriptDialogClosed") {
    if (!asks_to_leave_ || FlagAt(params, "result")) return;
    latest_.declined = std::exchange(under_way_, false);
    expected_until_ = {};
  } else if (method.starts_with("Page.")) {
    if (StringAt(params, "frameId") == frame_id_) OnPageEvent(method, params);
  } else if (method.starts_with("Network.") && !latest_.loader.empty()) {
    if (StringAt(params, "requestId") == latest_.loader) OnNetworkEvent(method, params);
  }
}

void Navigation::OnArrival(const Json& frame) {
  const std::string& loader = StringAt(frame, "loaderId");
  ++document_;
  ++moves_;
  url_ = StringAt(frame, "url") + StringAt(frame, "urlFragment");
  shown_ = loader == latest_.loader ? latest_ : loader == previous_.loader ? previous_ : Load{.url = url_};
  if (frame.contains("unreachableUrl")) {
    shown_.url = url_ = StringAt(frame, "unreachableUrl");
    if (shown_.error.empty()) shown_.error = "net::ERR_FAILED";
  }
  if (loader != previous_.loader) under_way_ = false;
  expected_until_ = {};
  parsed_at_ = loaded_at_ = std::nullopt;
}

void Navigation::OnPageEvent(std::string_view method, const Json& params) {
  if (method == "Page.frameRequestedNavigation") {
    if (StringAt(params, "disposition") == "currentTab" && !under_way_) {
      expected_until_ = loop_.Now() + kAnnouncementLife;
    }
  } else if (method == "Page.frameScheduledNavigation") {
    const std::string& reason = StringAt(params, "reason");
    const Duration delay = IntAt(params, "delay") * 1s;
    const bool is_redirect = delay == 0s || (delay <= kMaxRedirectDelay && StringAt(params, "url") != url_);
    if (is_redirect && (reason == "metaTagRefresh" || reason == "httpHeaderRefresh")) {
      expected_until_ = loop_.Now() + delay + kAnnouncementLife;
    }
  } else if (method == "Page.frameStartedNavigating") {
    if (StringAt(params, "navigationType").ends_with("ameDocument")) return;
    previous_ = std::exchange(latest_, {.loader = StringAt(params, "loaderId"), .url = StringAt(params, "url")});
    under_way_ = true;
    expected_until_ = {};
  } else if (method == "Page.navigatedWithinDocument") {
    ++moves_;
    url_ = StringAt(params, "url");
    if (StringAt(params, "navigationType") != "historyApi") expected_until_ = {};
  } else if (method == "Page.lifecycleEvent") {
    if (StringAt(params, "name") == "DOMContentLoaded") parsed_at_ = parsed_at_.value_or(loop_.Now());
    if (StringAt(params, "name") == "load") loaded_at_ = loaded_at_.value_or(loop_.Now());
  } else if (method == "Page.downloadWillBegin") {
    latest_.is_download = true;
  } else if (method == "Page.frameStoppedLoading" && !under_way_) {
    // A document that was stopped fires neither event.
    parsed_at_ = parsed_at_.value_or(loop_.Now());
    loaded_at_ = loaded_at_.value_or(loop_.Now());
  }
}

void Navigation::OnNetworkEvent(std::string_view method, const Json& params) {
  if (method == "Network.requestWillBeSent") {
    latest_.url = StringAt(params, "request", "url");
    latest_.posted = StringAt(params, "request", "method") == "POST";
  } else if (method == "Network.responseReceivedExtraInfo" && under_way_) {
    latest_.status = IntAt(params, "statusCode");
  } else if (method == "Network.responseReceived") {
    latest_.status = IntAt(params, "response", "status");
    latest_.mime_type = StringAt(params, "response", "mimeType");
    if (shown_.loader == latest_.loader) shown_.status = latest_.status;
  } else if (method == "Network.loadingFailed" && under_way_) {
    latest_.error = StringAt(params, "errorText");
    // Any other failure is followed by an error page, whose arrival ends the attempt.
    if (latest_.error == "net::ERR_ABORTED") {
      under_way_ = false;
      expected_until_ = {};
    }
  }
}

}  // namespace browserd
