#pragma once

#include <string>
#include <vector>

#include "engine/store/vault.h"

namespace browserd {

// Which replicas are alive. Each keeps a short-lived record in the shared store, under its address.
class Roster {
 public:
  struct Replica {
    std::string address;
    // New at every start.
    std::string id;
    bool leaving = false;
  };

  static constexpr auto kBeatEvery = 1s;

  explicit Roster(Vault& vault);

  Replica& self() { return self_; }
  const Replica& self() const { return self_; }

  // Renews our record.
  Task<> Beat(Call call);
  Task<> Withdraw(Call call);

  // How often the store was out of reach or lacked our record, so that it may have lost our leases too.
  int lapses() const { return lapses_; }

  // Every live replica, this one too.
  Task<std::vector<Replica>> Read(Call call);

  // Whether it was there a moment ago. This costs nothing.
  bool SeenLately(const Replica& replica, Instant now) const;

  // Waits until a missing record or lease means what it says. Just after an outage, its owner may be about to put it
  // back.
  Task<> Settled(Call call);

 private:
  Task<bool> Renew(Call call);

  Vault& vault_;
  Replica self_;
  bool recorded_ = false;
  bool withdrawn_ = false;
  bool failing_ = false;
  int lapses_ = 0;
  Instant settled_at_;
  std::vector<Replica> seen_;
  Instant seen_at_;
};

}  // namespace browserd
