#pragma once

#include <map>
#include <mutex>
#include <string>

#include "engine/store/vault.h"
#include "policy/caller.h"
#include "server/rpc/stream.h"
#include "server/setup.h"

namespace browserd {

// Knows who is calling, from a key or from a token that any replica has minted. Thread-safe, but for its tasks.
class Gate {
 public:
  struct Token {
    std::string text;
    // In RFC 3339.
    std::string expires_at;
  };

  explicit Gate(Vault& vault) : vault_(vault) {}

  void UseKeys(const Setup& setup);
  bool needs_keys() const;

  // Fails with `unauthenticated`.
  absl::StatusOr<Caller> Identify(const Metadata& metadata) const;
  // Whether a caller's key or token still works.
  absl::Status Check(const Caller& caller) const;

  // A token for `holder`: a copy of the caller that mints it, with a user, a kind and no more rights. It ends no later
  // than that caller's own token, or with its key.
  Token Mint(const Caller& holder, Duration life) const;

  // Ends the tokens that have been minted for an owner, here and on replicas that start later.
  Task<> Withdraw(Call call, Owner owner);
  Task<> LoadWithdrawals(Call call);

 private:
  absl::StatusOr<Caller> FromKey(std::string_view key) const;
  absl::StatusOr<Caller> FromToken(std::string_view token) const;
  std::string NameOf(const Owner& owner) const;

  Vault& vault_;
  mutable std::mutex mutex_;
  bool needs_keys_ = true;
  // By the key's digest, so that how long a lookup takes says nothing about any key.
  std::map<std::string, std::string> agents_;
  std::map<std::string, absl::Time> withdrawn_at_;
};

}  // namespace browserd
