#include "engine/agent/agent_models.h"

#include <absl/strings/str_join.h>

#include "policy/text.h"

namespace browserd {

namespace {

class MeteredModel final : public Model {
 public:
  MeteredModel(const Model& model, const AgentModels& models, std::string agent)
      : Model(model), models_(models), agent_(std::move(agent)) {}

  Task<ModelAnswer> Ask(const Call& call, const Prompt& prompt, Budget& budget) const override {
    const Budget before = budget;
    const double left = budget.limit_usd - budget.spent_usd;
    CO_ASSIGN_OR_RETURN(
        const Spending::Reservation reserved,
        co_await models_.spending().Reserve(call.loop(), agent_, std::clamp(left, 0.0, MostCostOf(prompt))));
    const bool day_is_tighter = reserved.allowed_usd < left;
    if (day_is_tighter) budget.limit_usd = budget.spent_usd + reserved.allowed_usd;
    absl::StatusOr<ModelAnswer> answer = co_await Guard(Model::Ask(call, prompt, budget));
    budget.limit_usd = before.limit_usd;
    const double spent = budget.spent_usd - before.spent_usd;
    models_.metrics().CountModelUse(agent_, name(), budget.input_tokens - before.input_tokens,
                                    budget.output_tokens - before.output_tokens, spent);
    co_await models_.spending().Settle(call.loop(), reserved, spent);
    if (day_is_tighter && Is(answer.status(), code::kCostCap)) co_return Spending::Exhausted();
    co_return answer;
  }

 private:
  const AgentModels& models_;
  std::string agent_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> AgentModels::Find(const std::string& agent, std::string name) const {
  ASSIGN_OR_RETURN(const Agent* const tenant, tenants_.Find(agent));
  if (const std::vector<std::string>& allowed = tenant->models; !allowed.empty()) {
    if (name.empty())
      name = std::ranges::contains(allowed, models_.default_name()) ? models_.default_name() : allowed.front();
    if (!std::ranges::contains(allowed, name)) {
      return Error(code::kModelNotAvailable,
                   absl::StrCat("this agent may not use ", Quote(name), ", only ", absl::StrJoin(allowed, ", ")));
    }
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<const Model> model, models_.Find(name));
  return std::make_shared<const MeteredModel>(*model, *this, agent);
}

}  // namespace browserd
