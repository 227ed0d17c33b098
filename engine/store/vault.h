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
enum class Drawer : uint8_t { kStates, kPersisted, kCredentials, kReplays, kScreenshots, kResults };

// The table of one `kind` for one owner. No other kind and owner has the same, whatever bytes they hold.
std::string TableName(std::string_view kind, const Owner& owner);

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
  const Sealer& sealer() const { return sealer_; }
  bool shared() const { return store_ && store_->shared(); }
  void Stop();
  // Takes each agent's limit on its logins from these, which must outlive every later write.
  void UseAgents(const Agents& agents) { agents_ = &agents; }

  Task<std::optional<std::string>> Get(Call call, Drawer drawer, Owner owner, std::string name);
  // Fails with `invalid_argument` past the drawer's or the agent's limits; replays, screenshots and results make room
  // instead.
  Task<> Put(Call call, Drawer drawer, Owner owner, std::string name, std::string value);
  // Runs `edit` again if somebody else wrote meanwhile.
  Task<> Update(Call call, Drawer drawer, Owner owner, std::string name, Edit edit);
  Task<std::vector<std::string>> Names(Call call, Drawer drawer, Owner owner);
  // Gives whether there was one.
  Task<bool> Delete(Call call, Drawer drawer, Owner owner, std::string name);
  // Empties every drawer.
  Task<> EraseAll(Call call, Owner owner);

 private:
  Vault(Sealer sealer, Duration screenshot_life) : sealer_(std::move(sealer)), screenshot_life_(screenshot_life) {}

  Task<> CheckLabel(Call call);
  absl::StatusOr<std::optional<std::string>> Unseal(Drawer drawer, const Owner& owner, const std::string& name,
                                                    const std::optional<std::string>& sealed) const;
  // Gives false if `terms` kept it from being stored.
  Task<bool> Write(Call call, Drawer drawer, Owner owner, std::string name, std::string value, Store::Terms terms);

  Sealer sealer_;
  Duration screenshot_life_;
  const Agents* agents_ = nullptr;
  // Null if the data folder is unusable, and then `unusable_` says why.
  std::unique_ptr<Store> store_;
  absl::Status unusable_;
  Instant checked_until_;
};

}  // namespace browserd
