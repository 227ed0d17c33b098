#include "policy/agents.h"

#include <absl/strings/str_cat.h>

#include "policy/error.h"
#include "policy/limits.h"
#include "policy/text.h"

namespace browserd {
namespace {

absl::Status AddBrowser(Agent& agent, const v1::BrowserSettings& settings, const PrivateHosts& private_hosts,
                        const std::string& place) {
  ASSIGN_OR_RETURN(BrowserProfile profile, BrowserProfile::From(settings, private_hosts, place));
  if (settings.has_name() && agent.FindBrowser(settings.name()).ok()) {
    return Invalid(absl::StrCat(place, "name: two browsers are called ", Quote(settings.name())));
  }
  agent.browsers.push_back(std::make_shared<const BrowserProfile>(std::move(profile)));
  return absl::OkStatus();
}

// `holder` is an agent's configuration, or the top level.
absl::StatusOr<Agent> WithBrowsersOf(const auto& holder, const PrivateHosts& private_hosts, const std::string& place) {
  Agent agent;
  if (holder.has_browser()) RETURN_IF_ERROR(AddBrowser(agent, holder.browser(), private_hosts, place + "browser."));
  for (int i = 0; i < holder.browsers_size(); ++i) {
    const std::string inner = absl::StrCat(place, "browsers[", i, "].");
    if (!holder.browsers(i).has_name()) return Invalid(inner + "name is missing");
    RETURN_IF_ERROR(AddBrowser(agent, holder.browsers(i), private_hosts, inner));
  }
  return agent;
}

absl::StatusOr<Agent> AgentOf(const v1::AgentConfig& listed, const PrivateHosts& private_hosts,
                              const std::string& place) {
  if (const absl::Status named = CheckName(listed.name()); !named.ok()) return WithContext(named, place + "name");
  ASSIGN_OR_RETURN(Agent agent, WithBrowsersOf(listed, private_hosts, place));
  agent.models = {listed.models().begin(), listed.models().end()};
  if (listed.has_max_sessions()) {
    RETURN_IF_ERROR(CheckRange(listed.max_sessions(), 1, 1'000'000, place + "maxSessions"));
    agent.max_sessions = listed.max_sessions();
  }
  if (listed.has_max_requests_per_second()) {
    RETURN_IF_ERROR(CheckRange(listed.max_requests_per_second(), 0.001, 1e6, place + "maxRequestsPerSecond"));
    agent.max_requests_per_second = listed.max_requests_per_second();
  }
  if (listed.has_max_usd_per_day()) {
    RETURN_IF_ERROR(CheckRange(listed.max_usd_per_day(), 0.0, 1e9, place + "maxUsdPerDay"));
    agent.max_usd_per_day = listed.max_usd_per_day();
  }
  if (listed.has_max_logins_mb()) {
    RETURN_IF_ERROR(CheckRange(listed.max_logins_mb(), 0, 100'000'000, place + "maxLoginsMb"));
    agent.max_logins_mb = listed.max_logins_mb();
  }
  return agent;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const BrowserProfile>> Agent::FindBrowser(std::string_view name) const {
  if (browsers.empty())
    return Error(code::kBrowserDisabled, "this agent has no browser; give it `browser` or `browsers`");
  for (const auto& browser : browsers) {
    if (name.empty() || browser->settings.name() == name) return browser;
  }
  return Error(code::kBrowserNotFound, absl::StrCat("this agent has no browser called ", Quote(name)));
}

absl::StatusOr<Agents> AgentsOf(const v1::Config& config) {
  const auto private_hosts =
      PrivateHosts::Parse({config.allow_private_hosts().begin(), config.allow_private_hosts().end()});
  if (!private_hosts.ok()) return WithContext(private_hosts.status(), "allowPrivateHosts");
  if (config.agents().empty()) {
    ASSIGN_OR_RETURN(Agent agent, WithBrowsersOf(config, *private_hosts, ""));
    if (agent.browsers.empty()) RETURN_IF_ERROR(AddBrowser(agent, {}, *private_hosts, ""));
    return Agents{{std::string(kDefaultAgent), std::move(agent)}};
  }
  if (config.has_browser() || !config.browsers().empty()) {
    return Invalid("with agents, browser and browsers belong inside each agent");
  }
  Agents agents;
  for (int i = 0; i < config.agents_size(); ++i) {
    const std::string place = absl::StrCat("agents[", i, "].");
    ASSIGN_OR_RETURN(Agent agent, AgentOf(config.agents(i), *private_hosts, place));
    for (const std::string& model : agent.models) {
      if (!config.models().empty() && !config.models().contains(model)) {
        return Invalid(absl::StrCat(place, "models has ", Quote(model), ", which is not in models"));
      }
    }
    if (!agents.emplace(config.agents(i).name(), std::move(agent)).second) {
      return Invalid(absl::StrCat(place, "name: two agents are called ", Quote(config.agents(i).name())));
    }
  }
  return agents;
}

}  // namespace browserd
