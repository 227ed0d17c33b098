#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/store/sealer.h"
#include "engine/store/store.h"
#include "policy/agents.h"

namespace browserd {

// The kinds of thing that are kept for one agent and user. Each has its own limits of count, size and age.
enum class Drawer : uint8_t { kStates, kPersisted, kCredentials, kReplays, kScreenshots };

struct VaultOptions {
  // Empty for SQLite in `data_dir`.
  std::string store_url;
  // Empty for the default.
  std::string data_dir;
  Duration screenshot_life = std::chrono::hours(24);
};

// The store, once its format and key have been checked, and what it keeps sealed for each owner. Use only on the
// loop's thread.
class Vault {
 public:
  using Edit = std::function<absl::StatusOr<std::string>(const std::optional<std::string>& present)>;

  // Finds or makes the secret key, and touches the store only when it is first used. Fails with `invalid_argument` for
  // a bad URL or BROWSERD_SECRET_KEY. An unusable data folder shows in Opened(), so that reads work without one.
  static absl::StatusOr<std::unique_ptr<Vault>> Make(Loop& loop, const VaultOptions& options);

  // Fails with `store_unavailable`. The reasons `wrong_key` and `newer_format` are lasting, and nothing was written.
  Task<Store*> Opened(Call call);
  const Sealer& sealer() const;
  bool shared() const;
  void Stop();

  Task<std::optional<std::string>> Get(Call call, Drawer drawer, Owner owner, std::string name);
  // Fails with `invalid_argument` past the drawer's limits; replays and screenshots make room instead.
  Task<> Put(Call call, Drawer drawer, Owner owner, std::string name, std::string value);
  // Runs `edit` again if somebody else wrote meanwhile.
  Task<> Update(Call call, Drawer drawer, Owner owner, std::string name, Edit edit);
  Task<std::vector<std::string>> Names(Call call, Drawer drawer, Owner owner);
  // Gives whether there was one.
  Task<bool> Delete(Call call, Drawer drawer, Owner owner, std::string name);
  Task<> EraseAll(Call call, Owner owner);
};

}  // namespace browserd
