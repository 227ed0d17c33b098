#include "engine/browser/lease.h"

#include <absl/strings/str_cat.h>

#include "engine/base/log.h"
#include "policy/browser_profile.h"
#include "policy/proto_json.h"

namespace browserd {
namespace {

// Answers one challenge from the proxy. Chromium then sends the password with all of the context's traffic by itself,
// which is much cheaper than intercepting every request. The 204 that follows leaves the page and its process as is.
Task<> TeachPassword(const Call& call, Page& page, const std::string& password) {
  cdp::Channel& channel = page.channel();
  bool asked = false;
  const Subscription answering = channel.events().Subscribe([&](std::string_view method, const Json& params) {
    if (method == "Fetch.requestPaused") {
      channel.Start("Fetch.continueRequest", {{"requestId", At(params, "requestId")}});
    } else if (method == "Fetch.authRequired") {
      const Json answer = {{"response", std::exchange(asked, true) ? "CancelAuth" : "ProvideCredentials"},
                           {"username", "session"},
                           {"password", password}};
      channel.Start("Fetch.continueWithAuth",
                    {{"requestId", At(params, "requestId")}, {"authChallengeResponse", answer}});
    }
  });
  channel.Start("Fetch.enable", {{"handleAuthRequests", true}});
  CO_ASSIGN_OR_RETURN(
      const Json outcome,
      co_await channel.Send(call, "Page.navigate", {{"url", absl::StrCat("http://", kProxyGreetingHost)}}));
  if (!asked || StringAt(outcome, "errorText") != "net::ERR_ABORTED") {
    co_return Error(code::kEngineUnavailable,
                    absl::StrCat("Chromium does not use browserd's proxy: ", StringAt(outcome, "errorText")));
  }
  channel.Start("Fetch.disable");
  // Also waits until the renderer is up, and warms V8.
  CO_RETURN_IF_ERROR(co_await channel.Send(call, "Runtime.evaluate", {{"expression", "0"}}));
  page.navigation().ForgetLatest();
  co_return absl::OkStatus();
}

Task<std::unique_ptr<Context>> ContextIn(const Call& call, const RemoteBrowser& browser, bool own, Purpose purpose,
                                         PageSetup setup) {
  if (own) co_return co_await Context::Create(call, browser.connection(), Json::object(), purpose, std::move(setup));
  co_return std::make_unique<Context>(
      std::make_shared<PageEnvironment>(call.loop(), browser.connection(), purpose, std::move(setup)), "");
}

}  // namespace

Task<std::unique_ptr<Lease>> Lease::Prepare(const Call& call, std::shared_ptr<Chromium> chromium, Proxy& proxy,
                                            Purpose purpose) {
  CO_RETURN_IF_ERROR(co_await chromium->AwaitStart(call));
  // Without this bypass list, loopback and link-local addresses would skip the proxy.
  Json options = {{"proxyServer", absl::StrCat("http://127.0.0.1:", proxy.port())}, {"proxyBypassList", "<-loopback>"}};
  CO_ASSIGN_OR_RETURN(std::unique_ptr<Context> context,
                      co_await Context::Create(call, chromium->connection(), std::move(options), purpose,
                                               SetupFor(DefaultSettings(), purpose, chromium->user_agent())));
  // The events are one switch for the whole process, and other sessions need them.
  context->browser().Start("Browser.setDownloadBehavior",
                           context->Scoped({{"behavior", "deny"}, {"eventsEnabled", true}}));
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Page> page, co_await context->NewPage(call));
  std::shared_ptr<Route> route = proxy.NewRoute();
  CO_RETURN_IF_ERROR(co_await TeachPassword(call, *page, route->password()));
  co_return std::make_unique<Lease>(std::move(chromium), std::move(route), std::move(context));
}

Task<std::unique_ptr<Lease>> Lease::PrepareRemote(const Call& call, std::shared_ptr<RemoteBrowser> browser,
                                                  Proxy& proxy, Purpose purpose, bool own_context, bool needs_guard) {
  for (PageSetup setup = RemoteWindow::Setup(purpose, browser->user_agent());;) {
    CO_ASSIGN_OR_RETURN(std::unique_ptr<Context> context,
                        co_await ContextIn(call, *browser, own_context, purpose, setup));
    const std::shared_ptr<Route>& route = browser->remote().route;
    auto lease = std::make_unique<Lease>(nullptr, route ? route : std::make_shared<Route>(""), std::move(context));
    lease->remote_ = std::make_shared<RemoteWindow>(call.loop(), browser, *lease->context_, proxy, lease->route_);
    CO_ASSIGN_OR_RETURN(const std::shared_ptr<Page> page, co_await lease->context_->NewPage(call));

    // The page has had this already, but nobody heard the answer.
    const cdp::Reply intercepting = page->channel().Start("Fetch.enable", setup.at("Fetch.enable"));
    // A page that navigates before its first renderer has taken the setup loses that setup.
    CO_RETURN_IF_ERROR(co_await page->channel().Send(call, "Runtime.evaluate", {{"expression", "0"}}));
    const absl::Status guarded = (co_await intercepting.Get(call)).status();
    const Json nothing = Interceptor().Setup().at("Fetch.enable");
    if (guarded.ok() || setup.at("Fetch.enable") == nothing) co_return lease;
    if (!Is(guarded, code::kUnsupported)) co_return guarded;
    if (needs_guard) co_return WithContext(guarded, "allowedDomains cannot be enforced");
    // Once more, claiming to intercept nothing, so that whatever needs more is really tried, and fails.
    Log(spdlog::level::warn, "browser.unguarded",
        {{"engine", Spelling(lease->engine())}, {"error", guarded.message()}});
    setup["Fetch.enable"] = nothing;
  }
}

Lease::~Lease() {
  route_->Close();
  // The connection must last until the context has said goodbye on it.
  const std::shared_ptr<RemoteBrowser> browser = remote_ ? remote_->browser() : nullptr;
  remote_.reset();
  context_.reset();
}

bool Lease::usable() const { return !context_->pages().empty() && context_->pages()[0]->channel().ended().ok(); }

asio::awaitable<bool> Lease::Answers(const Call& call) const {
  co_return usable() && (co_await context_->pages()[0]->channel().Send(call, "Runtime.getIsolateId")).ok();
}

}  // namespace browserd
