#pragma once

#include <functional>
#include <optional>

#include "browserd/v1/config.pb.h"
#include "engine/browser/hosted_service.h"
#include "engine/browser/remote_browser.h"

namespace browserd {

// The operator's accounts with Browserbase and Browser-Use, and the browsers that can be had on them.
class HostedBrowsers {
 public:
  using Environment = std::function<std::string(const std::string& name)>;

  // `http` must not be stopped at shutdown, when browsers are still to be given back.
  HostedBrowsers(Loop& loop, HttpClient& http) : loop_(loop), http_(http) {}

  // Call once, before the loop runs. Fails with `invalid_argument` if the configuration uses a service that has no key.
  absl::Status Configure(const v1::Config& config, const Environment& environment);

  // Both fail as HostedService and ConnectCdp do. The browser is given back when the result's claim is dropped.
  Task<Remote> RentBrowserbase(const Call& call, const v1::BrowserSettings& settings) const;
  Task<Remote> RentBrowserUse(const Call& call, const v1::BrowserSettings& settings) const;

  // Fails with `engine_unavailable` if the server has no key for it.
  absl::StatusOr<const HostedService*> browser_use() const;

  // Empty to let Browser-Use choose.
  const std::string& task_model() const { return task_model_; }

 private:
  Task<Remote> Connect(const Call& call, v1::Engine engine, HostedService::Rental rental,
                       std::string_view url_key) const;

  Loop& loop_;
  HttpClient& http_;
  v1::BrowserbaseConfig browserbase_options_;
  std::optional<HostedService> browserbase_;
  std::optional<HostedService> browser_use_;
  std::string task_model_;
};

// An object with the browser's `proxyCountry` as Browser-Use wants it, if it has one.
Json BrowserUseCountry(const v1::BrowserSettings& settings);

ServiceRequest StopBrowserUse(const std::string& browser_id);

}  // namespace browserd
