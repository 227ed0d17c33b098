#include "engine/browser/hosted_browsers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "engine/base/log.h"
#include "engine/browser/cdp_endpoint.h"
#include "policy/browser_profile.h"
#include "policy/text.h"

namespace browserd {
namespace {

using Rental = HostedService::Rental;
using Settings = v1::BrowserSettings;

struct Vendor {
  const char* name;
  const char* section;
  const char* key_variable;
  const char* url_variable;
  const char* url;
  const char* key_header;
};

constexpr Vendor kBrowserbase = {
    "Browserbase", "browserbase", "BROWSERBASE_API_KEY", "BROWSERBASE_BASE_URL", "https://api.browserbase.com",
    "X-BB-API-Key"};
constexpr Vendor kBrowserUse = {"Browser-Use",
                                "browserUse",
                                "BROWSER_USE_API_KEY",
                                "BROWSER_USE_BASE_URL",
                                "https://api.browser-use.com/api/v4",
                                "X-Browser-Use-API-Key"};

bool AnyBrowser(const v1::Config& config, absl::FunctionRef<bool(const Settings&)> matches) {
  const auto has_one = [&](const auto& holder) {
    return matches(holder.browser()) || std::ranges::any_of(holder.browsers(), matches);
  };
  return has_one(config) || std::ranges::any_of(config.agents(), has_one);
}

// Nothing if there is no key and none is `needed`.
template <typename Section>
absl::StatusOr<std::optional<HostedService::Account>> AccountOf(const Vendor& vendor, const Section& section,
                                                                bool needed,
                                                                const HostedBrowsers::Environment& environment) {
  const std::string variable = section.has_api_key_env() ? section.api_key_env() : vendor.key_variable;
  const std::string key(TrimPasted(environment(variable)));
  if (key.empty() && !needed) return std::nullopt;
  if (key.empty())
    return Invalid(absl::StrCat("the configuration uses ", vendor.name, ", but its key is missing: set ", variable));
  if (!CheckHeaderValue(key).ok()) return Invalid(absl::StrCat(variable, " must be one line"));
  const std::string named = section.has_base_url() ? section.base_url() : environment(vendor.url_variable);
  const absl::StatusOr<Url> url = ParsePageUrl(named.empty() ? vendor.url : named);
  if (!url.ok()) {
    return Invalid(absl::StrCat(section.has_base_url() ? absl::StrCat(vendor.section, ".baseUrl") : vendor.url_variable,
                                " must be an http or https URL"));
  }
  return HostedService::Account{vendor.name, std::string(absl::StripSuffix(url->text, "/")), vendor.key_header, key};
}

absl::Status NoKey(const Vendor& vendor) {
  return Error(code::kEngineUnavailable,
               absl::StrCat("the server has no key for ", vendor.name, "; its operator can set ", vendor.key_variable),
               "no_key");
}

// The service's own limit matters only if we are killed. It leaves room for a long run, or a wait for a person.
int MinutesFor(const Settings& settings) { return std::max(15, settings.max_session_minutes() + 5); }

}  // namespace

absl::Status HostedBrowsers::Configure(const v1::Config& config, const Environment& environment) {
  const auto uses = [&](Settings::Source source) {
    return AnyBrowser(config, [&](const Settings& browser) { return browser.engine() == source; });
  };
  ASSIGN_OR_RETURN(const auto browserbase,
                   AccountOf(kBrowserbase, config.browserbase(),
                             config.has_browserbase() || uses(Settings::SOURCE_BROWSERBASE), environment));
  ASSIGN_OR_RETURN(const auto browser_use,
                   AccountOf(kBrowserUse, config.browser_use(),
                             config.has_browser_use() || uses(Settings::SOURCE_BROWSER_USE), environment));
  if (browserbase) browserbase_.emplace(loop_, http_, *browserbase);
  if (browser_use) browser_use_.emplace(loop_, http_, *browser_use);
  browserbase_options_ = config.browserbase();
  task_model_ = config.browser_use().model();
  if (!browser_use && AnyBrowser(config, [](const Settings& browser) {
        return browser.fallback() == Settings::FALLBACK_BROWSER_USE;
      })) {
    Log(spdlog::level::warn, "fallback.off", {{"error", NoKey(kBrowserUse).message()}});
  }
  return absl::OkStatus();
}

absl::StatusOr<const HostedService*> HostedBrowsers::browser_use() const {
  if (!browser_use_) return NoKey(kBrowserUse);
  return &*browser_use_;
}

Task<Remote> HostedBrowsers::RentBrowserbase(const Call& call, const Settings& settings) const {
  if (!browserbase_) co_return NoKey(kBrowserbase);
  const v1::BrowserbaseConfig& options = browserbase_options_;
  Json order = {{"timeout", 60 * MinutesFor(settings)},
                {"keepAlive", false},
                {"browserSettings",
                 {{"viewport", {{"width", settings.viewport().width()}, {"height", settings.viewport().height()}}},
                  {"solveCaptchas", options.solve_captchas()},
                  {"recordSession", options.record_session()},
                  {"logSession", options.log_session()}}}};
  if (options.has_project_id()) order["projectId"] = options.project_id();
  if (options.has_region()) order["region"] = options.region();
  if (settings.has_proxy_country()) {
    const std::string country = absl::AsciiStrToUpper(settings.proxy_country());
    order["proxies"].push_back(
        {{"type", "browserbase"}, {"geolocation", {{"country", country == "UK" ? "GB" : country}}}});
  }
  const auto release = [](const std::string& id) {
    return ServiceRequest{"POST", "/v1/sessions/" + id, {{"status", "REQUEST_RELEASE"}}};
  };
  CO_ASSIGN_OR_RETURN(Rental rental,
                      co_await browserbase_->Rent(call, {"POST", "/v1/sessions", std::move(order)}, release));
  co_return co_await Connect(call, v1::ENGINE_BROWSERBASE, std::move(rental), "connectUrl");
}

Task<Remote> HostedBrowsers::RentBrowserUse(const Call& call, const Settings& settings) const {
  CO_ASSIGN_OR_RETURN(const HostedService* service, browser_use());
  Json order = BrowserUseCountry(settings);
  order["timeout"] = MinutesFor(settings);
  CO_ASSIGN_OR_RETURN(Rental rental,
                      co_await service->Rent(call, {"POST", "/browsers", std::move(order)}, StopBrowserUse));
  co_return co_await Connect(call, v1::ENGINE_BROWSER_USE, std::move(rental), "cdpUrl");
}

Task<Remote> HostedBrowsers::Connect(const Call& call, v1::Engine engine, Rental rental,
                                     std::string_view url_key) const {
  const std::string& url = StringAt(rental.about, url_key);
  absl::StatusOr<std::shared_ptr<cdp::Transport>> transport = co_await ConnectCdp(call, http_, {url});
  // Even the host of a hosted browser can be its secret, so the cause is left to the reason.
  if (Is(transport.status(), code::kUnreachable))
    co_return WithMessage(transport.status(), "the service made a browser, but it cannot be reached");
  CO_RETURN_IF_ERROR(transport);
  // The whole browser is this session's, and a service's proxy and recording apply to its default context.
  co_return Remote{
      .engine = engine, .transport = *std::move(transport), .own_context = false, .claim = std::move(rental.claim)};
}

Json BrowserUseCountry(const Settings& settings) {
  if (!settings.has_proxy_country()) return Json::object();
  const std::string country = absl::AsciiStrToLower(settings.proxy_country());
  return {{"proxyCountryCode", country == "gb" ? "uk" : country}};
}

ServiceRequest StopBrowserUse(const std::string& browser_id) {
  return {"PATCH", "/browsers/" + browser_id, {{"action", "stop"}}};
}

}  // namespace browserd
