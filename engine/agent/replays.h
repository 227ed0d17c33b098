#pragma once

#include <optional>

#include "engine/agent/replay.h"
#include "engine/store/vault.h"

namespace browserd {

// The recordings of finished tasks in the store, by owner, browser, start page and task. A run can do without them, so
// a failure of the store is only logged.
class Replays {
 public:
  Replays(Loop& loop, Vault& vault) : loop_(loop), vault_(vault) {}

  asio::awaitable<std::optional<Recording>> Find(Call call, const RunSpec& spec);
  Job Remember(const RunSpec& spec, Recording recording);
  Job Forget(const RunSpec& spec);

 private:
  std::string NameOf(const RunSpec& spec) const;

  Loop& loop_;
  Vault& vault_;
};

}  // namespace browserd
