#include "policy/agents.h"

#include <absl/strings/str_cat.h>

#include "policy/error.h"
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
  Agent agent;
  if (config.has_browser() || config.browsers().empty()) {
    RETURN_IF_ERROR(AddBrowser(agent, config.browser(), *private_hosts, "browser."));
  }
  for (int i = 0; i < config.browsers_size(); ++i) {
    const std::string place = absl::StrCat("browsers[", i, "].");
    if (!config.browsers(i).has_name()) return Invalid(place + "name is missing");
    RETURN_IF_ERROR(AddBrowser(agent, config.browsers(i), *private_hosts, place));
  }
  return Agents{{std::string(kDefaultAgent), std::move(agent)}};
}

}  // namespace browserd
