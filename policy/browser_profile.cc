#include "policy/browser_profile.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <re2/re2.h>
#include <unicode/timezone.h>
#include <unicode/uloc.h>

#include <algorithm>
#include <array>

#include "policy/error.h"
#include "policy/limits.h"
#include "policy/request_rules.h"
#include "policy/text.h"

namespace browserd {
namespace {

absl::Status CheckValues(const v1::BrowserSettings& settings, const std::string& place) {
  const auto at = [&](std::string_view key, const absl::Status& status) {
    return status.ok() ? status : WithContext(status, absl::StrCat(place, key));
  };
  if (settings.has_name()) RETURN_IF_ERROR(at("name", CheckName(settings.name())));
  RETURN_IF_ERROR(at("maxSessionMinutes", CheckRange(settings.max_session_minutes(), 1, kMaxSessionMinutes)));
  RETURN_IF_ERROR(at("idleTimeoutSeconds", CheckRange(settings.idle_timeout_seconds(), 1, kMaxIdleSeconds)));
  RETURN_IF_ERROR(at("defaultTimeoutMs", CheckRange(settings.default_timeout_ms(), 1, 900'000)));
  RETURN_IF_ERROR(at("maxResultChars", CheckRange(settings.max_result_chars(), 100, 1'000'000)));
  RETURN_IF_ERROR(at("viewport", CheckViewport(settings.viewport())));
  RETURN_IF_ERROR(at("locale", CheckLocale(settings.locale())));
  RETURN_IF_ERROR(at("timezone", CheckTimezone(settings.timezone())));
  if (settings.has_max_concurrent_sessions())
    RETURN_IF_ERROR(at("maxConcurrentSessions", CheckRange(settings.max_concurrent_sessions(), 1, 100)));
  if (settings.has_proxy_country() && !RE2::FullMatch(settings.proxy_country(), "[A-Za-z]{2}"))
    return at("proxyCountry", Invalid("must be two letters, such as de"));
  for (const std::string& name : settings.credentials()) {
    if (name != "*") RETURN_IF_ERROR(at("credentials", CheckName(name)));
  }
  for (const auto& [name, value] : settings.cdp_headers())
    RETURN_IF_ERROR(at("cdpHeaders", CheckHeaderValue(name + value)));
  RETURN_IF_ERROR(at("userAgent", CheckHeaderValue(settings.user_agent())));
  const absl::Status sizes = CheckFields(settings);
  return sizes.ok() ? sizes : Invalid(absl::StrCat(place, sizes.message()));
}

absl::Status CheckEngine(const v1::BrowserSettings& settings, const std::string& place) {
  const bool is_cdp = settings.engine() == v1::BrowserSettings::SOURCE_CDP;
  if (settings.has_proxy() && settings.engine() != v1::BrowserSettings::SOURCE_CLOUD) {
    return Invalid(place + "proxy can stand only in front of the engine cloud");
  }
  if (!is_cdp) {
    if (!settings.has_cdp_url() && settings.cdp_headers().empty()) return absl::OkStatus();
    return Invalid(place + "cdpUrl and cdpHeaders need the engine cdp");
  }
  // Not quoted, since it may hold a key.
  if (RE2::PartialMatch(settings.cdp_url(), "^(?i)(ws|http)s?://") && ParseUrl(settings.cdp_url()).ok())
    return absl::OkStatus();
  return Invalid(place + "cdpUrl must be a ws, wss, http or https URL");
}

absl::StatusOr<Url> ParseProxy(std::string_view text) {
  ASSIGN_OR_RETURN(Url proxy, ParseUrl(text));
  if (proxy.scheme != "http" || proxy.target != "/") return Invalid("must be http://[user:password@]host:port");
  return proxy;
}

}  // namespace

const v1::BrowserSettings& DefaultSettings() {
  static const v1::BrowserSettings kDefaults = [] {
    v1::BrowserSettings settings;
    settings.set_max_session_minutes(10);
    settings.set_idle_timeout_seconds(120);
    settings.mutable_viewport()->set_width(1280);
    settings.mutable_viewport()->set_height(720);
    settings.set_allow_scripts(true);
    settings.set_default_timeout_ms(30'000);
    settings.set_max_result_chars(50'000);
    settings.set_locale("en-US");
    settings.set_timezone("UTC");
    settings.set_engine(v1::BrowserSettings::SOURCE_AUTO);
    settings.set_log_content(v1::BrowserSettings::LOG_CONTENT_SUMMARY);
    settings.set_screenshots(v1::BrowserSettings::SCREENSHOTS_ON_ERROR);
    settings.set_live_preview(true);
    return settings;
  }();
  return kDefaults;
}

absl::StatusOr<BrowserProfile> BrowserProfile::From(v1::BrowserSettings settings, const PrivateHosts& private_hosts,
                                                    const std::string& place) {
  BrowserProfile profile{.settings = DefaultSettings(), .egress = {.private_hosts = private_hosts}, .given = settings};
  v1::BrowserSettings& merged = profile.settings;
  merged.MergeFrom(settings);
  if (!merged.has_name()) {
    merged.set_max_session_minutes(std::min(merged.max_session_minutes(), kMaxSessionMinutes));
    merged.set_idle_timeout_seconds(std::min(merged.idle_timeout_seconds(), kMaxIdleSeconds));
  }
  // Any other engine would send pages round the proxy.
  if (merged.has_proxy() && !settings.has_engine()) merged.set_engine(v1::BrowserSettings::SOURCE_CLOUD);
  RETURN_IF_ERROR(CheckValues(merged, place));
  RETURN_IF_ERROR(CheckEngine(merged, place));

  auto domains = DomainList::Parse({merged.allowed_domains().begin(), merged.allowed_domains().end()});
  if (!domains.ok()) return WithContext(domains.status(), place + "allowedDomains");
  if (!domains->empty()) profile.egress.domain_lists.push_back(*std::move(domains));
  if (merged.has_proxy()) {
    absl::StatusOr<Url> proxy = ParseProxy(merged.proxy());
    if (!proxy.ok()) return WithContext(proxy.status(), place + "proxy");
    profile.egress.upstream_proxy = *std::move(proxy);
  }
  return profile;
}

absl::Status CheckName(std::string_view name) {
  const auto legal = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; };
  if (!name.empty() && name.size() <= 64 && absl::ascii_isalnum(name[0]) && std::ranges::all_of(name, legal)) {
    return absl::OkStatus();
  }
  return Invalid(
      absl::StrCat(Quote(name), " must start with a letter or digit and have up to 64 letters, digits, _ and -"));
}

absl::Status CheckViewport(const v1::Viewport& viewport) {
  constexpr int kMaxSide = 10'000;
  RETURN_IF_ERROR(CheckRange(viewport.width(), 1, kMaxSide, "width"));
  return CheckRange(viewport.height(), 1, kMaxSide, "height");
}

absl::Status CheckLocale(const std::string& locale) {
  std::array<char, ULOC_FULLNAME_CAPACITY> id{};
  int32_t parsed = 0;
  UErrorCode error = U_ZERO_ERROR;
  uloc_forLanguageTag(locale.c_str(), id.data(), id.size(), &parsed, &error);
  if (U_SUCCESS(error) && parsed > 0 && std::cmp_equal(parsed, locale.size())) return absl::OkStatus();
  return Invalid(absl::StrCat(Quote(locale), " is not a language tag such as de-DE"));
}

absl::Status CheckTimezone(const std::string& timezone) {
  icu::UnicodeString canonical;
  UErrorCode error = U_ZERO_ERROR;
  UBool is_known = 0;
  icu::TimeZone::getCanonicalID(icu::UnicodeString::fromUTF8(timezone), canonical, is_known, error);
  if (U_SUCCESS(error) && is_known != 0) return absl::OkStatus();
  return Invalid(absl::StrCat(Quote(timezone), " is not a time zone such as Europe/Berlin"));
}

absl::Status CheckHeader(std::string_view name, std::string_view value) {
  static constexpr LazyRE2 kToken = {"[\\w!#$%&'*+.^`|~-]{1,256}"};
  // These belong to the connection, which Chromium and the proxy manage.
  static constexpr LazyRE2 kManaged = {
      "(?i)host|connection|content-length|transfer-encoding|upgrade|te|trailer|keep-alive|proxy-.*"};
  if (!RE2::FullMatch(name, *kToken) || RE2::FullMatch(name, *kManaged)) {
    return Invalid(absl::StrCat(Quote(name), " is not a header that can be set"));
  }
  const absl::Status checked = CheckHeaderValue(value);
  return checked.ok() ? checked : WithContext(checked, name);
}

absl::Status CheckHeaderValue(std::string_view value) {
  if (value.size() <= 8192 && std::ranges::none_of(value, absl::ascii_iscntrl)) return absl::OkStatus();
  return Invalid("must be one line of at most 8192 bytes");
}

}  // namespace browserd
