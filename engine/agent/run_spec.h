#pragma once

#include <memory>
#include <optional>

#include "browserd/v1/execute.pb.h"
#include "engine/agent/agent_models.h"
#include "engine/commands/dispatcher.h"
#include "policy/json_schema.h"
#include "policy/variables.h"

namespace browserd {

// A caller's schema for an answer.
struct OutputSchema {
  // Nothing for an unset or null value. Fails with `invalid_argument`.
  static absl::StatusOr<std::optional<OutputSchema>> From(const google::protobuf::Value& value);

  Json json;
  JsonSchema compiled;
};

// A model's output as a reply holds it. Fails with `invalid_argument` if it is too deep or large for one.
absl::StatusOr<google::protobuf::Value> OutputOf(const Json& json);

// An Execute request, checked and with its limits in range.
struct RunSpec {
  // Fails with `BROWSER_EXECUTE_INVALID_INPUT`, `invalid_argument` or `MODEL_NOT_AVAILABLE`. `models` is null for a
  // hosted task, which needs none of ours.
  static absl::StatusOr<RunSpec> From(Caller caller, v1::ExecuteRequest request, const AgentModels* models);

  // Where the run may go, given what an earlier run in the session had and the page that the session is on.
  RunBounds BoundsFor(const BrowserProfile& browser, const std::optional<RunBounds>& earlier,
                      std::string_view current_url) const;

  Variables VariablesWithin(const DomainList& home) const;

  Caller caller;
  v1::ExecuteRequest request;
  std::shared_ptr<const Model> model;
  std::optional<OutputSchema> schema;
  DomainList allowed_domains;
  std::map<std::string, DomainList> variable_hosts;
  Secrets secrets;
  int max_steps = 0;
  double max_cost_usd = 0;
  Duration timeout{};
};

}  // namespace browserd
