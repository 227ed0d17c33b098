#pragma once

#include "engine/logs/metrics.h"
#include "engine/model/models.h"
#include "engine/tenants/spending.h"

namespace browserd {

// The models as one agent has them: only those that it may use, each counted against its daily limit.
class AgentModels {
 public:
  AgentModels(const Models& models, const Tenants& tenants, Spending& spending, Metrics& metrics)
      : models_(models), tenants_(tenants), spending_(spending), metrics_(metrics) {}

  // An empty name means the agent's default. Fails with `MODEL_NOT_AVAILABLE`. Asking it can fail with `spend_cap`.
  absl::StatusOr<std::shared_ptr<const Model>> Find(const std::string& agent, std::string name) const;

  Spending& spending() const { return spending_; }
  Metrics& metrics() const { return metrics_; }

 private:
  const Models& models_;
  const Tenants& tenants_;
  Spending& spending_;
  Metrics& metrics_;
};

}  // namespace browserd
