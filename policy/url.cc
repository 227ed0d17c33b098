#include "policy/url.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <curl/urlapi.h>
#include <unicode/uidna.h>

#include <algorithm>
#include <array>
#include <memory>

#include "policy/address.h"
#include "policy/error.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kMaxUrlBytes = size_t{64} * 1024;
constexpr size_t kMaxHostBytes = 253;

// The mapping that browsers use. Empty if the name has none.
std::string ToPunycode(std::string_view name) {
  UErrorCode error = U_ZERO_ERROR;
  static const UIDNA* const kIdna = uidna_openUTS46(UIDNA_NONTRANSITIONAL_TO_ASCII, &error);
  std::array<char, kMaxHostBytes + 2> ascii{};
  UIDNAInfo info = UIDNA_INFO_INITIALIZER;
  const int size = uidna_nameToASCII_UTF8(kIdna, name.data(), static_cast<int>(name.size()), ascii.data(), ascii.size(),
                                          &info, &error);
  constexpr unsigned kTolerated = UIDNA_ERROR_LEADING_HYPHEN | UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;
  return U_FAILURE(error) || (info.errors & ~kTolerated) != 0 ? "" : std::string(ascii.data(), size);
}

std::string Part(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* value = nullptr;
  curl_url_get(url, part, &value, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owned(value, curl_free);
  return value == nullptr ? "" : value;
}

std::string Bracketed(const std::string& host) { return host.contains(':') ? absl::StrCat("[", host, "]") : host; }

}  // namespace

std::string HostPort::ToString() const { return absl::StrCat(Bracketed(host), ":", port); }

std::string Url::Origin() const {
  const bool usual_port = server.port == (scheme == "https" ? 443 : 80);
  return absl::StrCat(scheme, "://", usual_port ? Bracketed(server.host) : server.ToString());
}

absl::StatusOr<std::string> CanonicalHost(std::string_view host) {
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  std::string name = bracketed || host.contains(':') ? std::string(bracketed ? host.substr(1, host.size() - 2) : host)
                                                     : ToPunycode(host);
  if (name.ends_with('.')) name.pop_back();
  if (const std::optional<Address> address = Address::Parse(name)) return address->ToString();
  const auto legal = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; };
  if (bracketed || name.empty() || !std::ranges::all_of(name, legal)) {
    return Invalid(absl::StrCat(Quote(host), " is not a host name or address"));
  }
  return name;
}

absl::StatusOr<Url> ParseUrl(std::string_view text) {
  // Browsers drop the line breaks and tabs that wrapping leaves in a URL.
  Url url{.text = absl::StrReplaceAll(TrimPasted(text), {{"\t", ""}, {"\r", ""}, {"\n", ""}})};
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  const CURLUcode error = url.text.contains('\0') ? CURLUE_MALFORMED_INPUT
                                                  : curl_url_set(parsed.get(), CURLUPART_URL, url.text.c_str(),
                                                                 CURLU_ALLOW_SPACE | CURLU_NON_SUPPORT_SCHEME);
  if (error != CURLUE_OK) return Invalid(absl::StrCat("the URL is not valid: ", curl_url_strerror(error)));
  url.scheme = Part(parsed.get(), CURLUPART_SCHEME);
  url.user = Part(parsed.get(), CURLUPART_USER, CURLU_URLDECODE);
  url.password = Part(parsed.get(), CURLUPART_PASSWORD, CURLU_URLDECODE);
  const std::string query = Part(parsed.get(), CURLUPART_QUERY);
  url.target = absl::StrCat(Part(parsed.get(), CURLUPART_PATH), query.empty() ? "" : "?", query);
  ASSIGN_OR_RETURN(url.server.host, CanonicalHost(Part(parsed.get(), CURLUPART_HOST)));
  if (uint32_t port = 0; absl::SimpleAtoi(Part(parsed.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT), &port)) {
    url.server.port = port;
  }
  return url;
}

absl::StatusOr<Url> ParsePageUrl(std::string_view text) {
  if (text.size() > kMaxUrlBytes) return Invalid(absl::StrCat("the URL is longer than ", kMaxUrlBytes, " bytes"));
  if (!IsWebUrl(TrimPasted(text))) {
    return Invalid("the URL must start with http:// or https://, as in https://example.com/");
  }
  ASSIGN_OR_RETURN(Url url, ParseUrl(text));
  if (!url.user.empty() || !url.password.empty()) return Invalid("the URL must not hold a user name or password");
  return url;
}

absl::StatusOr<HostPort> ParseHostPort(std::string_view text) {
  const size_t colon = text.rfind(':');
  uint32_t port = 0;
  if (colon == std::string_view::npos || !absl::SimpleAtoi(text.substr(colon + 1), &port) || port > UINT16_MAX) {
    return Invalid(absl::StrCat(Quote(text), " is not of the form HOST:PORT"));
  }
  ASSIGN_OR_RETURN(std::string host, CanonicalHost(text.substr(0, colon)));
  return HostPort{std::move(host), static_cast<uint16_t>(port)};
}

std::string OriginOf(std::string_view url) {
  const absl::StatusOr<Url> parsed = ParseUrl(url.substr(0, url.find('/', std::string_view("https://").size())));
  return parsed.ok() && IsWebUrl(url) ? parsed->Origin() : "null";
}

bool IsWebUrl(std::string_view text) {
  return absl::StartsWithIgnoreCase(text, "http://") || absl::StartsWithIgnoreCase(text, "https://");
}

}  // namespace browserd
