#pragma once

#include <memory>

#include "engine/browser/download_catcher.h"
#include "engine/browser/remote_browser.h"
#include "engine/browser/request_guard.h"
#include "engine/page/interceptor.h"

namespace browserd {

// What a lease on a remote browser has in place of our proxy and our disk. Its context must outlive it.
class RemoteWindow final : public RemoteTraffic {
 public:
  RemoteWindow(Loop& loop, std::shared_ptr<RemoteBrowser> browser, Context& context, Proxy& proxy,
               std::shared_ptr<Route> route);
  ~RemoteWindow() override { life_.Cancel(absl::CancelledError()); }

  // What each of its pages gets before it runs.
  static PageSetup Setup(Purpose purpose, const std::string& user_agent);

  void Pass(const PageEvent& paused, Json changes) override;
  void Catch(const PageEvent& paused, Json headers) override;

  const std::shared_ptr<RemoteBrowser>& browser() const { return browser_; }
  const std::shared_ptr<DownloadCatcher>& downloads() const { return downloads_; }
  const Call& life() const { return life_; }

 private:
  Call life_;
  bool takes_downloads_;
  std::shared_ptr<RemoteBrowser> browser_;
  std::shared_ptr<RequestGuard> guard_;
  std::shared_ptr<DownloadCatcher> downloads_;
  Subscription to_workers_;
};

}  // namespace browserd
