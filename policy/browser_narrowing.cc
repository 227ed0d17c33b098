#include "policy/browser_narrowing.h"

#include <absl/strings/strip.h>

#include <algorithm>

#include "policy/error.h"
#include "policy/text.h"

namespace browserd {

namespace {

using Settings = v1::BrowserSettings;

bool Covers(const DomainList& list, std::string_view pattern) {
  pattern = TrimPasted(pattern);
  const bool with_subdomains = absl::ConsumePrefix(&pattern, "*.");
  const absl::StatusOr<std::string> host = CanonicalHost(pattern);
  // No list names a host with a star in it, so only a wildcard can cover that.
  return host.ok() && list.Contains(*host) && (!with_subdomains || list.Contains("*." + *host));
}

bool StaysWithinDomains(const BrowserProfile& base, const Settings& wanted) {
  return std::ranges::all_of(base.egress.domain_lists, [&](const DomainList& list) {
    return std::ranges::all_of(wanted.allowed_domains(),
                               [&](const std::string& pattern) { return Covers(list, pattern); });
  });
}

bool StaysWithinCredentials(const Settings& base, const Settings& wanted) {
  const auto allows = [&](const std::string& name) { return std::ranges::contains(base.credentials(), name); };
  return allows("*") || std::ranges::all_of(wanted.credentials(), allows);
}

bool StaysWithinEngine(Settings::Source base, Settings::Source wanted) {
  if (base == Settings::SOURCE_AUTO && wanted == Settings::SOURCE_AGENT_BROWSER) return true;
  const bool has_cloud = base == Settings::SOURCE_AUTO || base == Settings::SOURCE_AGENT_BROWSER;
  return wanted == base || (has_cloud && wanted == Settings::SOURCE_CLOUD);
}

absl::Status CheckWithin(const BrowserProfile& base, const Settings& wanted) {
  const Settings& set = base.given;
  const std::pair<std::string_view, bool> widenings[] = {
      {"proxy", wanted.has_proxy()},
      {"cdpUrl", wanted.has_cdp_url()},
      {"cdpHeaders", !wanted.cdp_headers().empty()},
      {"engine", wanted.has_engine() && !StaysWithinEngine(base.settings.engine(), wanted.engine())},
      {"fallback",
       set.fallback() == Settings::FALLBACK_NONE && wanted.has_fallback() && wanted.fallback() != set.fallback()},
      {"proxyCountry",
       set.has_proxy_country() && wanted.has_proxy_country() && wanted.proxy_country() != set.proxy_country()},
      {"allowedDomains", !StaysWithinDomains(base, wanted)},
      {"credentials", !StaysWithinCredentials(set, wanted)},
      {"maxSessionMinutes", set.has_max_session_minutes() && wanted.max_session_minutes() > set.max_session_minutes()},
      {"idleTimeoutSeconds",
       set.has_idle_timeout_seconds() && wanted.idle_timeout_seconds() > set.idle_timeout_seconds()},
      {"maxConcurrentSessions",
       set.has_max_concurrent_sessions() && wanted.max_concurrent_sessions() > set.max_concurrent_sessions()},
      {"logContent", set.has_log_content() && wanted.log_content() > set.log_content()},
      {"screenshots", set.has_screenshots() && wanted.screenshots() > set.screenshots()},
      {"allowScripts", wanted.allow_scripts() && !base.settings.allow_scripts()},
      {"livePreview", wanted.live_preview() && !base.settings.live_preview()},
      {"persist", wanted.persist() && set.has_persist() && !set.persist()},
  };
  for (const auto& [name, widens] : widenings) {
    if (widens)
      return Error(code::kForbidden,
                   absl::StrCat(name, " asks for more than the configured browser that this one is based on allows"));
  }
  return absl::OkStatus();
}

// An enum that is set to no value means the same as one that is not set.
Settings WithoutUnspecified(Settings settings) {
  if (settings.engine() == Settings::SOURCE_UNSPECIFIED) settings.clear_engine();
  if (settings.fallback() == Settings::FALLBACK_UNSPECIFIED) settings.clear_fallback();
  if (settings.log_content() == Settings::LOG_CONTENT_UNSPECIFIED) settings.clear_log_content();
  if (settings.screenshots() == Settings::SCREENSHOTS_UNSPECIFIED) settings.clear_screenshots();
  return settings;
}

}  // namespace

absl::StatusOr<BrowserProfile> Narrow(const BrowserProfile& base, const Settings& wanted) {
  if (!wanted.has_name()) return Invalid("name is missing");
  const Settings own = WithoutUnspecified(wanted);
  // Mistakes are told apart from what is merely not allowed.
  Settings alone = own;
  alone.clear_engine();
  alone.clear_proxy();
  alone.clear_cdp_url();
  alone.clear_cdp_headers();
  RETURN_IF_ERROR(BrowserProfile::From(alone, {}, ""));
  RETURN_IF_ERROR(CheckWithin(base, own));

  // Merging adds to lists, which is right for confirmActions alone.
  Settings merged = base.settings;
  merged.clear_description();
  if (!own.allowed_domains().empty()) merged.clear_allowed_domains();
  if (!own.credentials().empty()) merged.clear_credentials();
  merged.MergeFrom(own);
  return BrowserProfile::From(std::move(merged), base.egress.private_hosts, "");
}

}  // namespace browserd
