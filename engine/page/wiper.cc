#include "engine/page/wiper.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "policy/url.h"

namespace browserd {
namespace {

constexpr size_t kMaxOpenRequests = 1000;
constexpr Duration kCalmLimit = 1s;

// Chromium remembers a password that was in a URL, and sends it again by itself.
bool HasCredentials(const std::string& text) {
  if (!text.contains('@') || text.starts_with("data:")) return false;
  const absl::StatusOr<Url> url = ParseUrl(text);
  return !url.ok() || !(url->user + url->password).empty();
}

// The client hints that a server asks for are remembered too.
bool AsksForHints(const Json& headers) {
  return std::ranges::any_of(headers.items(),
                             [](const auto& header) { return absl::EqualsIgnoreCase(header.key(), "accept-ch"); });
}

}  // namespace

Wiper::Wiper(Context& context, std::string origin)
    : context_(context),
      origin_(std::move(origin)),
      to_pages_(context.events().Subscribe([this](const PageEvent& event) { OnPageEvent(event); })),
      // A worker's requests are not seen, and some workers outlive their page.
      to_workers_(context.browser().events().Subscribe([this](std::string_view method, const Json& params) {
        if (method == "Target.targetCreated" && context_.Holds(At(params, "targetInfo"))) stained_ = true;
      })) {
  const Json workers = {{{"type", "worker"}}, {{"type", "shared_worker"}}, {{"type", "service_worker"}}};
  context.browser().Start("Target.setDiscoverTargets", {{"discover", true}, {"filter", workers}});
}

void Wiper::OnPageEvent(const PageEvent& event) {
  if (stained_) return;
  const Json& params = event.params;
  if (event.method == "Network.requestWillBeSent") {
    open_requests_.insert(StringAt(params, "requestId"));
    stained_ = open_requests_.size() > kMaxOpenRequests || HasCredentials(StringAt(params, "request", "url"));
  } else if (event.method == "Network.loadingFinished" || event.method == "Network.loadingFailed") {
    open_requests_.erase(StringAt(params, "requestId"));
  } else if (event.method == "Network.webSocketCreated") {
    stained_ = HasCredentials(StringAt(params, "url"));
  } else if (event.method == "Network.responseReceivedExtraInfo") {
    stained_ = AsksForHints(At(params, "headers"));
  } else if (event.method == "Page.frameNavigated") {
    // Another origin has storage of its own, and its documents must not share a renderer with a later read.
    const std::string& url = StringAt(params, "frame", "url");
    stained_ = !url.starts_with("about:") && OriginOf(url) != origin_;
  } else if (event.method == "Page.windowOpen") {
    stained_ = true;
  }
  if (stained_ || open_requests_.empty()) requests_changed_.Emit();
}

// A tab has much of its own: a name, a history, session storage, an allowance of navigations.
Task<std::shared_ptr<Page>> Wiper::ReplaceTab(const Call& call) {
  const std::shared_ptr<Page> used = context_.pages().front();
  // Made first, because a renderer ends with its last tab.
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Page> blank, co_await context_.NewPage(call));
  context_.browser().Start("Target.closeTarget", {{"targetId", used->id()}});
  CO_RETURN_IF_ERROR(co_await call.Until(context_.pages_changed(), [&] { return context_.pages().size() <= 1; }));
  // The two share a thread, so the answer also means that the old document has gone.
  CO_RETURN_IF_ERROR(co_await blank->channel().Send(call, "Runtime.getIsolateId"));
  co_return blank;
}

Task<> Wiper::Wipe(const Call& call) {
  const absl::Status refusal = absl::FailedPreconditionError("the page has left something that cannot be wiped");
  if (stained_ || context_.pages().size() != 1) co_return refusal;
  const std::shared_ptr<Page> used = context_.pages().front();
  const Call calming = call.Within(kCalmLimit);
  CO_RETURN_IF_ERROR(co_await used->channel().Send(calming, "Emulation.setScriptExecutionDisabled", {{"value", true}}));
  // That is answered even in the middle of a script, and this only after it.
  CO_RETURN_IF_ERROR(co_await used->channel().Send(calming, "Runtime.getIsolateId"));
  // Some requests outlive their page, and their responses could set cookies.
  CO_RETURN_IF_ERROR(co_await calming.Until(requests_changed_, [&] { return stained_ || open_requests_.empty(); }));
  if (stained_ || context_.pages().size() != 1) co_return refusal;

  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Page> blank, co_await ReplaceTab(call));
  cdp::Channel& channel = blank->channel();
  const std::vector<cdp::Reply> cleared = {
      // Nothing else drops TLS sessions. Other contexts lose theirs too, and some caches.
      context_.browser().Start("Memory.simulatePressureNotification", {{"level", "critical"}}),
      // With the cache go HSTS, preflights and compression dictionaries.

      channel.Start("Network.clearBrowserCache"), channel.Start("Network.clearBrowserCookies"),
      channel.Start("Storage.clearDataForOrigin", {{"origin", origin_}, {"storageTypes", "all"}})};
  CO_RETURN_IF_ERROR(co_await cdp::AllOf(call, cleared));
  co_return stained_ || !open_requests_.empty() ? refusal : absl::OkStatus();
}

}  // namespace browserd
