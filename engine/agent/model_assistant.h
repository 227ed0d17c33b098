#pragma once

#include "engine/agent/agent_models.h"
#include "engine/commands/assistant.h"

namespace browserd {

class ModelAssistant final : public Assistant {
 public:
  explicit ModelAssistant(const AgentModels& models) : models_(models) {}

  Task<v1::ExtractResult> Extract(Scope& scope, const v1::Extract& args) override;
  Task<v1::ObserveResult> Observe(Scope& scope, const v1::Observe& args) override;
  Task<std::vector<v1::Act>> Plan(Scope& scope, const v1::Act& args, const std::string& variable_names) override;

 private:
  const AgentModels& models_;
};

}  // namespace browserd
