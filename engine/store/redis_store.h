#pragma once

#include <memory>

#include "engine/store/redis_server.h"
#include "engine/store/store.h"

namespace browserd {

// A store on Redis or Valkey, which connects when it is first used. Fails with `invalid_argument` for a bad CA file.
absl::StatusOr<std::unique_ptr<Store>> MakeRedisStore(Loop& loop, RedisServer server);

}  // namespace browserd
