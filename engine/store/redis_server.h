#pragma once

#include <string>
#include <string_view>

#include "policy/url.h"

namespace browserd {

// Where a Redis or Valkey server is, and how to be let in.
struct RedisServer {
  HostPort address;
  bool tls = false;
  // The authorities to trust in place of the system's, as a PEM file.
  std::string ca_file;
  std::string user;
  std::string password;
  int database = 0;
};

// "redis://[user:password@]host[:port][/database]", or "rediss://" for TLS. Fails with `invalid_argument`, quoting none
// of it.
absl::StatusOr<RedisServer> ParseRedisUrl(std::string_view text);

}  // namespace browserd
