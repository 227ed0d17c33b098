#pragma once

#include <memory>

#include "browserd/v1/common.pb.h"
#include "engine/browser/chromium.h"
#include "engine/browser/remote_window.h"
#include "engine/egress/proxy.h"
#include "engine/page/context.h"

namespace browserd {

// A browser context with one blank page, whose traffic is held to its own route: by the proxy in a Chromium of ours,
// and as far as the protocol allows in a remote one. It serves one session at a time, and is discarded with the lease.
class Lease {
 public:
  static Task<std::unique_ptr<Lease>> Prepare(const Call& call, std::shared_ptr<Chromium> chromium, Proxy& proxy,
                                              Purpose purpose);

  // Fails with `unsupported` if the browser cannot intercept requests and `needs_guard` is set.
  static Task<std::unique_ptr<Lease>> PrepareRemote(const Call& call, std::shared_ptr<RemoteBrowser> browser,
                                                    Proxy& proxy, Purpose purpose, bool own_context, bool needs_guard);

  Lease(std::shared_ptr<Chromium> chromium, std::shared_ptr<Route> route, std::unique_ptr<Context> context)
      : chromium_(std::move(chromium)), route_(std::move(route)), context_(std::move(context)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  Context& context() const { return *context_; }
  Route& route() const { return *route_; }
  v1::Engine engine() const { return remote_ ? remote_->browser()->remote().engine : v1::ENGINE_CLOUD; }
  const std::string& version() const { return remote_ ? remote_->browser()->version() : chromium_->version(); }
  const std::string& user_agent() const { return remote_ ? remote_->browser()->user_agent() : chromium_->user_agent(); }

  // Null for a Chromium of ours.
  RemoteWindow* remote() const { return remote_.get(); }

  // Only for a Chromium of ours.
  const Chromium& chromium() const { return *chromium_; }

  // Whether its process and first page still live.
  bool usable() const;

  // The same, found out by asking.
  asio::awaitable<bool> Answers(const Call& call) const;

  // True only the first time, for the caller that is to warm its page.
  bool ClaimWarmUp() { return !std::exchange(warm_up_claimed_, true); }

 private:
  std::shared_ptr<Chromium> chromium_;
  std::shared_ptr<Route> route_;
  std::unique_ptr<Context> context_;
  std::shared_ptr<RemoteWindow> remote_;

  bool warm_up_claimed_ = false;
};

}  // namespace browserd
