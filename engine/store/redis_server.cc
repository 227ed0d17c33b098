#include "engine/store/redis_server.h"

#include <absl/strings/numbers.h>

#include "policy/error.h"

namespace browserd {

absl::StatusOr<RedisServer> ParseRedisUrl(std::string_view text) {
  constexpr uint16_t kUsualPort = 6379;
  const absl::StatusOr<Url> url = ParseUrl(text);
  int database = 0;
  // An unescaped # would cut a password short, and pass its start off as the host.
  if (!url.ok() || (url->scheme != "redis" && url->scheme != "rediss") || text.contains('#') ||
      (url->target.size() > 1 && !absl::SimpleAtoi(url->target.substr(1), &database)) || database < 0) {
    return Invalid(
        "store must be redis://[user:password@]host[:port][/database], or rediss:// for TLS; percent-encode the "
        "password, or put it in BROWSERD_STORE_PASSWORD");
  }
  return RedisServer{.address = {url->server.host, url->server.port == 0 ? kUsualPort : url->server.port},
                     .tls = url->scheme == "rediss",
                     .user = url->user,
                     .password = url->password,
                     .database = database};
}

}  // namespace browserd
