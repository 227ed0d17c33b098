#pragma once

#include <functional>
#include <memory>

#include "browserd/v1/common.pb.h"
#include "engine/browser/chromium.h"
#include "engine/egress/proxy.h"
#include "engine/page/context.h"

namespace browserd {

// A browser context with one blank page, whose traffic can only take its own route through the proxy. It serves one
// session, and is discarded with the lease.
class Lease {
 public:
  static Task<std::unique_ptr<Lease>> Prepare(const Call& call, std::shared_ptr<Chromium> chromium, Proxy& proxy,
                                              Purpose purpose);

  Lease(std::shared_ptr<Chromium> chromium, std::shared_ptr<Route> route, std::unique_ptr<Context> context)
      : chromium_(std::move(chromium)), route_(std::move(route)), context_(std::move(context)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  Context& context() const { return *context_; }
  Route& route() const { return *route_; }
  const Chromium& chromium() const { return *chromium_; }

  // Whether its process and first page still live.
  bool usable() const;

  // The same, found out by asking.
  asio::awaitable<bool> Answers(const Call& call) const;

  // True only the first time, for the caller that is to warm its page.
  bool ClaimWarmUp() { return !std::exchange(warm_up_claimed_, true); }

  void OnRelease(std::function<void()> listener) { on_release_ = std::move(listener); }

 private:
  std::shared_ptr<Chromium> chromium_;
  std::shared_ptr<Route> route_;
  std::unique_ptr<Context> context_;
  std::function<void()> on_release_;
  bool warm_up_claimed_ = false;
};

}  // namespace browserd
