#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "policy/url.h"

namespace browserd {

inline constexpr size_t kMaxProxyHeadBytes = size_t{256} * 1024;

// The head of a request that Chromium sends to the proxy.
struct ProxyRequest {
  // `head` ends with its blank line.
  static absl::StatusOr<ProxyRequest> Parse(std::string_view head);

  bool is_tunnel = false;
  HostPort server;
  // From the Proxy-Authorization header; empty without one.
  std::string password;
  // For plain HTTP: the head as the server is to get it, and the length of the body that follows.
  std::string forwarded_head;
  uint64_t body_size = 0;
};

}  // namespace browserd
