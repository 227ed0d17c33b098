#include "engine/browser/remote_window.h"

#include "engine/page/js/remote_script.h"
#include "engine/page/workers.h"
#include "policy/browser_profile.h"

namespace browserd {

RemoteWindow::RemoteWindow(Loop& loop, std::shared_ptr<RemoteBrowser> browser, Context& context, Proxy& proxy,
                           std::shared_ptr<Route> route)
    : life_(loop),
      takes_downloads_(context.purpose() == Purpose::kCommands),
      browser_(std::move(browser)),
      guard_(std::make_shared<RequestGuard>(loop, proxy, std::move(route), browser_->remote().shares_network)),
      downloads_(std::make_shared<DownloadCatcher>(life_)),
      to_workers_(guard_->WatchWorkers(*browser_->connection(), context)) {
  context.browser().Start("Browser.setDownloadBehavior", context.Scoped({{"behavior", "deny"}}));
}

PageSetup RemoteWindow::Setup(Purpose purpose, const std::string& user_agent) {
  PageSetup setup = SetupFor(DefaultSettings(), purpose, user_agent);
  Interceptor interceptor;
  interceptor.is_remote = true;
  setup.merge(interceptor.Setup());
  if (purpose == Purpose::kRead) {
    // Unlike ours, this browser may put a read's frames in other processes, where they would go unguarded.
    setup["Target.setAutoAttach"] = AutoAttachToChildren();
  } else {
    setup["Page.addScriptToEvaluateOnNewDocument"] = {{"source", RemoteScript()}};
  }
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
