#pragma once

#include <boost/asio/ssl/context.hpp>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/call.h"
#include "engine/store/redis_server.h"

namespace browserd {

// One pipelined connection to Redis, made when it is needed and again after it breaks. Use only on the loop's thread.
class RedisClient {
 public:
  // Fails with `invalid_argument` if the CA file cannot be read.
  static absl::StatusOr<std::unique_ptr<RedisClient>> Make(Loop& loop, RedisServer server);

  RedisClient(const RedisClient&) = delete;
  RedisClient& operator=(const RedisClient&) = delete;
  ~RedisClient() { Stop(); }

  // Gives the reply's strings and numbers, flattened. Fails with `store_unavailable`, within seconds even if the server
  // is frozen. A command is never sent twice, and one that failed may still have been carried out.
  Task<std::vector<std::string>> Run(Call call, std::vector<std::string> command);

  // Closes the connection, which keeps the loop running. Later commands fail.
  void Stop();

 private:
  struct Link;

  RedisClient(Loop& loop, RedisServer server) : loop_(loop), server_(std::move(server)) {}

  std::shared_ptr<Link> Connect();
  absl::Status Unavailable(std::string_view why) const;

  Loop& loop_;
  RedisServer server_;
  std::unique_ptr<asio::ssl::context> tls_;
  std::shared_ptr<Link> link_;
  // Whether the server left the last command unanswered.
  bool silent_ = false;
  bool stopped_ = false;
};

}  // namespace browserd
