#pragma once

#include <memory>
#include <optional>

#include "engine/browser/desktops.h"
#include "engine/browser/hosted_browsers.h"
#include "engine/browser/pool.h"

namespace browserd {

// Where a session has opened.
struct Placement {
  std::shared_ptr<Lease> lease;
  // The browser's settings as they apply there.
  std::shared_ptr<const BrowserProfile> profile;
  // Why not on the user's desktop, if that was tried first.
  absl::Status desktop_failure;
};

// Chooses the browser that a session opens in, and gets a lease on it.
class Sources {
 public:
  Sources(Loop& loop, Pool& pool, Proxy& proxy) : pool_(pool), proxy_(proxy), http_(loop), hosted_(loop, http_) {}

  // They must outlive this.
  void UseDesktops(Desktops& desktops) { desktops_ = &desktops; }

  // The rules that a session would get if it opened now.
  EgressRules RulesFor(const Owner& owner, const BrowserProfile& profile) const;

  // Fails with `unreachable` or `unsupported`, or as Pool::Acquire and HostedService do. A read names the `origin` that
  // it will open.
  Task<Placement> Open(const Call& call, const Owner& owner, std::shared_ptr<const BrowserProfile> profile,
                       Purpose purpose, std::string origin = "");

  // One more window where `first` is, with a cookie jar of its own.
  Task<std::shared_ptr<Lease>> OpenBeside(const Call& call, const Owner& owner, const BrowserProfile& profile,
                                          const Lease& first);

  // Whether a page of this browser's may be tried again on Browser-Use, as far as its settings and the server's keys
  // say.
  bool HasFallback(const BrowserProfile& profile) const;

  // False for a host that is private, unless the service is too. It could not be reached from there, and is not told.
  asio::awaitable<bool> FallbackReaches(HostPort server);

  Task<std::unique_ptr<Lease>> OpenFallback(const Call& call, const BrowserProfile& profile);

  // The engine that a health check asks: a `cdp` browser's own, and otherwise the pool, which costs nothing to ask.
  static v1::Engine ProbedFor(const BrowserProfile& profile) {
    return profile.settings.engine() == v1::BrowserSettings::SOURCE_CDP ? v1::ENGINE_CDP : v1::ENGINE_CLOUD;
  }

  Pool& pool() const { return pool_; }
  HostedBrowsers& hosted() { return hosted_; }

 private:
  // The private hosts of the desktop that a session would prefer, if there is one.
  std::optional<PrivateHosts> DesktopFor(const Owner& owner, const BrowserProfile& profile) const;
  Task<Remote> Reach(const Call& call, const BrowserProfile& profile);
  Task<std::unique_ptr<Lease>> LeaseDesktop(const Call& call, const Owner& owner, const BrowserProfile& profile,
                                            Purpose purpose, bool own_jar);
  Task<std::unique_ptr<Lease>> LeaseRemote(const Call& call, Remote remote, const BrowserProfile& profile,
                                           Purpose purpose);

  Pool& pool_;
  Proxy& proxy_;
  // Never stopped, since paid browsers are given back during a shutdown.
  HttpClient http_;
  HostedBrowsers hosted_;
  Desktops* desktops_ = nullptr;
};

}  // namespace browserd
