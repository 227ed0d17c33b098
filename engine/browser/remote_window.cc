#include "engine/browser/remote_window.h"

#include "engine/page/js/remote_script.h"
#include "engine/page/workers.h"
#include "policy/browser_profile.h"

namespace browserd {
namespace {

constexpr Duration kReloadLimit = 2s;

// This load goes through the guard, which refuses it. Chromium holds later commands back until it has.
Job LoadAgain(Call call, std::shared_ptr<cdp::Channel> page) {
  // Chromium announces a page a moment before it will reload it.
  for (bool refused = true; refused;) {
    refused = ReasonOf((co_await page->Send(call, "Page.reload", {{"ignoreCache", true}})).status()) == cdp::kRefused;
  }
}

Job LoadAgainIfPrivate(Call call, std::shared_ptr<cdp::Channel> page, Proxy& proxy, HostPort server,
                       std::shared_ptr<const EgressRules> rules) {
  if (Is(co_await proxy.CheckAddresses(std::move(server), std::move(rules)), code::kBlockedPrivateHost))
    co_await LoadAgain(call.Within(kReloadLimit), std::move(page));
}

// A page that was prefetched by speculation rules, or comes from a service worker, opens without interception.
Subscription WatchArrivals(Call life, Context& context, Proxy& proxy, std::shared_ptr<Route> route,
                           bool checks_addresses) {
  return context.events().Subscribe(
      [&context, &proxy, life = std::move(life), route = std::move(route), checks_addresses](const PageEvent& event) {
        if (event.method != "Page.frameNavigated" || StringAt(event.params, "frame", "id") != event.page.id()) return;
        const absl::StatusOr<Url> origin = ParsePageUrl(OriginOf(StringAt(event.params, "frame", "url")));
        const std::shared_ptr<const EgressRules> rules = route->rules();
        const bool intercepts = !At(context.setup().at("Fetch.enable"), "patterns").empty();
        if (!origin.ok() || !rules || !intercepts) return;
        if (!rules->CheckHost(origin->server.host).ok()) {
          life.loop().Spawn(LoadAgain(life.Within(kReloadLimit), event.channel));
        } else if (checks_addresses) {
          life.loop().Spawn(LoadAgainIfPrivate(life, event.channel, proxy, origin->server, rules));
        }
      });
}

}  // namespace

RemoteWindow::RemoteWindow(Loop& loop, std::shared_ptr<RemoteBrowser> browser, Context& context, Proxy& proxy,
                           std::shared_ptr<Route> route)
    : life_(loop),
      takes_downloads_(context.purpose() == Purpose::kCommands),
      browser_(std::move(browser)),
      guard_(std::make_shared<RequestGuard>(loop, proxy, route, browser_->remote().shares_network)),
      downloads_(std::make_shared<DownloadCatcher>(life_)),
      to_workers_(std::make_shared<std::array<Subscription, 2>>(
          std::array{guard_->WatchWorkers(*browser_->connection(), context),
                     WatchArrivals(life_, context, proxy, std::move(route), browser_->remote().shares_network)})) {
  context.browser().Start("Browser.setDownloadBehavior", context.Scoped({{"behavior", "deny"}}));
}

PageSetup RemoteWindow::Setup(Purpose purpose, const std::string& user_agent) {
  PageSetup setup = SetupFor(DefaultSettings(), purpose, user_agent);
  Interceptor interceptor;
  interceptor.is_remote = true;
  setup.merge(interceptor.Setup());
  setup["Page.addScriptToEvaluateOnNewDocument"] = {{"source", RemoteScript()}};
  // Unlike ours, this browser may put a read's frames in other processes, where they would go unguarded.
  if (purpose == Purpose::kRead) setup["Target.setAutoAttach"] = AutoAttachToChildren();
  return setup;
}

void RemoteWindow::Pass(const PageEvent& paused, Json changes) {
  guard_->Pass(paused.channel, paused.params, std::move(changes));
}

void RemoteWindow::Catch(const PageEvent& paused, Json headers) {
  if (takes_downloads_) return downloads_->Catch(paused.channel, paused.params, std::move(headers));
  paused.channel->Start(
      "Fetch.continueResponse",
      {{"requestId", At(paused.params, "requestId")}, {"responseCode", 200}, {"responseHeaders", std::move(headers)}});
}

}  // namespace browserd
