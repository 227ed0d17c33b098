#pragma once

#include "engine/store/vault.h"
#include "engine/tenants/tenants.h"

namespace browserd {

// Keeps each agent within what it may spend on models in a UTC day, across replicas and restarts. Money is set aside
// before it is spent, so calls side by side cannot pass the limit together. Use only on the loop's thread.
class Spending {
 public:
  struct Reservation {
    std::string agent;
    // Empty if the agent has no limit.
    std::string day;
    double set_aside_usd = 0;
    // What may be spent: what was set aside, and what nobody else has.
    double allowed_usd = std::numeric_limits<double>::infinity();
  };

  Spending(const Tenants& tenants, Vault& vault) : tenants_(tenants), vault_(vault) {}

  // Fails with `spend_cap` if nothing is left. Every reservation must be settled.
  Task<Reservation> Reserve(Loop& loop, std::string agent, double usd);
  Job Settle(Loop& loop, Reservation reservation, double spent_usd);

  // `spend_cap`, with the time until the day ends.
  static absl::Status Exhausted();

 private:
  Task<double> Add(Loop& loop, const Reservation& reservation, double usd);

  const Tenants& tenants_;
  Vault& vault_;
};

}  // namespace browserd
