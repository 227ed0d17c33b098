#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace browserd {

// A host in its one canonical spelling (lower case, punycode, no brackets or final dot), and a port.
struct HostPort {
  std::string host;
  uint16_t port = 0;

  // "host:port", with brackets around IPv6.
  std::string ToString() const;
  bool operator==(const HostPort&) const = default;
};

// The parts of a URL that decisions depend on. Chromium gets `text` and does its own parsing; the proxy checks again
// whatever that leads to.
struct Url {
  std::string text;
  std::string scheme;
  HostPort server;
  std::string user;
  std::string password;
  // The path and query.
  std::string target;

  // As a page's `location.origin` writes it.
  std::string Origin() const;
};

// All of these fail with `invalid_argument`.
absl::StatusOr<std::string> CanonicalHost(std::string_view host);

// Any URL with a host.
absl::StatusOr<Url> ParseUrl(std::string_view text);

// A URL that a caller wants opened: http(s), and without credentials.
absl::StatusOr<Url> ParsePageUrl(std::string_view text);

// "host:port".
absl::StatusOr<HostPort> ParseHostPort(std::string_view text);

// "null" for anything but an http(s) URL.
std::string OriginOf(std::string_view url);

bool IsWebUrl(std::string_view text);

}  // namespace browserd
