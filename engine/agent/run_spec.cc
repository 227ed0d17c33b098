#include "engine/agent/run_spec.h"

#include "policy/request_rules.h"
#include "policy/text.h"

namespace browserd {

absl::StatusOr<std::optional<OutputSchema>> OutputSchema::From(const google::protobuf::Value& value) {
  if (value.kind_case() == google::protobuf::Value::KIND_NOT_SET || value.has_null_value()) return std::nullopt;
  if (!value.has_struct_value()) return Invalid("schema must be a JSON object");
  Json json = ToJson(value);
  ASSIGN_OR_RETURN(JsonSchema compiled, JsonSchema::Compile(json));
  return OutputSchema{std::move(json), std::move(compiled)};
}

absl::StatusOr<google::protobuf::Value> OutputOf(const Json& json) {
  // With the answer and the history, this stays under the 4 MiB that default gRPC clients take.
  constexpr size_t kMaxBytes = 2'000'000;
  google::protobuf::Value output;
  RETURN_IF_ERROR(FromJson(json, output));
  if (output.ByteSizeLong() > kMaxBytes) return Invalid("the JSON is too large for a reply");
  return output;
}

absl::StatusOr<RunSpec> RunSpec::From(Caller caller, v1::ExecuteRequest request, const AgentModels* models) {
  if (TrimPasted(request.task()).empty()) return Error(code::kInvalidTask, "the task is empty");
  RETURN_IF_ERROR(CheckFields(request));
  RunSpec spec{.caller = std::move(caller)};
  spec.caller.is_model = true;
  absl::StatusOr<std::optional<OutputSchema>> schema = OutputSchema::From(request.schema());
  if (!schema.ok()) return Error(code::kInvalidTask, schema.status().message());
  spec.schema = *std::move(schema);

  if (request.has_max_cost_usd() && request.max_cost_usd() <= 0) return Invalid("maxCostUsd must be more than 0");
  spec.max_cost_usd = request.has_max_cost_usd() ? std::min(request.max_cost_usd(), 10.0) : 1;
  spec.max_steps = request.has_max_steps() ? std::clamp(request.max_steps(), 1, 60) : 25;
  spec.timeout = (request.has_timeout_ms() ? std::clamp(request.timeout_ms(), 1000, 900'000) : 300'000) * 1ms;

  if (!request.start_url().empty()) RETURN_IF_ERROR(ParsePageUrl(request.start_url()));
  ASSIGN_OR_RETURN(spec.allowed_domains,
                   DomainList::Parse({request.allowed_domains().begin(), request.allowed_domains().end()}));
  for (const auto& [name, value] : request.variables()) RETURN_IF_ERROR(spec.secrets.Add(name, value));
  for (const auto& [name, listed] : request.variable_hosts()) {
    if (!request.variables().contains(name))
      return Invalid("variableHosts names " + Quote(name) + ", which is no variable");
    ASSIGN_OR_RETURN(spec.variable_hosts[name], DomainList::Parse({listed.hosts().begin(), listed.hosts().end()}));
  }
  spec.request = std::move(request);
  if (spec.VariablesWithin({}).AreUsedIn(spec.request.start_url())) return Invalid("a variable is never put in a URL");
  if (models == nullptr) return spec;
  ASSIGN_OR_RETURN(spec.model, models->Find(spec.caller.agent, spec.request.model()));
  return spec;
}

RunBounds RunSpec::BoundsFor(const BrowserProfile& browser, const std::optional<RunBounds>& earlier,
                             std::string_view current_url) const {
  const bool resumes = request.start_url().empty() && earlier;
  const DomainList site = DomainList::SiteOf(request.start_url().empty() ? current_url : request.start_url());
  const DomainList& home = resumes ? earlier->home : site;
  if (!allowed_domains.empty()) return {.home = home, .places = allowed_domains, .covers_resources = true};
  if (request.allow_any_domain()) return {.home = home};
  if (resumes && !earlier->places.empty()) return *earlier;
  return {.home = home, .places = browser.egress.domain_lists.empty() ? site : DomainList()};
}

Variables RunSpec::VariablesWithin(const DomainList& home) const {
  Variables variables;
  for (const auto& [name, value] : request.variables()) {
    variables.Add(name, value, variable_hosts.contains(name) ? variable_hosts.at(name) : home);
  }
  return variables;
}

}  // namespace browserd
