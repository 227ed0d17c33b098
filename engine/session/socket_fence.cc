#include "engine/session/socket_fence.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <set>

#include "engine/page/workers.h"

namespace browserd {
namespace {

Json Rule(std::string pattern, bool offline) {
  return {{"urlPattern", std::move(pattern)},
          {"offline", offline},
          {"latency", 0},
          {"downloadThroughput", -1},
          {"uploadThroughput", -1}};
}

// As the host of a URL pattern.
std::set<std::string> HostsOnAll(const std::vector<DomainList>& lists) {
  std::set<std::string> hosts;
  // Only a wildcard can match a name with a star in it.
  const auto add = [&](std::string_view host) {
    if (!std::ranges::all_of(lists, [&](const DomainList& list) { return list.Contains(host); })) return;
    hosts.insert(host.contains(':') ? absl::StrCat("[", absl::StrReplaceAll(host, {{":", "\\:"}}), "]")
                                    : std::string(host));
  };
  for (const DomainList& list : lists) {
    for (const std::string_view pattern : absl::StrSplit(list.ToString(), ", ")) {
      add(pattern);
      if (pattern.starts_with("*.")) add(pattern.substr(2));
    }
  }
  return hosts;
}

// The first that matches decides.
Json RulesFor(const std::vector<DomainList>& lists) {
  Json rules = Json::array();
  if (lists.empty()) return rules;
  const std::set<std::string> hosts = HostsOnAll(lists);
  for (const std::string_view scheme : {"ws", "wss"}) {
    for (const std::string& host : hosts) rules.push_back(Rule(absl::StrCat(scheme, "://", host, ":*/*"), false));
    rules.push_back(Rule(absl::StrCat(scheme, "://*:*/*"), true));
  }
  return rules;
}

}  // namespace

Task<> FenceSockets(const Call& call, Session& session) {
  const v1::Engine engine = session.spec().engine;
  const PageSetup& setup = session.workspace().setup();
  Json rules = RulesFor(session.egress().domain_lists);
  if (engine == v1::ENGINE_CLOUD || (rules.empty() && !setup.contains(kConditionsByRule))) co_return absl::OkStatus();
  // Rules replace the conditions that `set` gave, and the other way round.
  if (const auto conditions = setup.find("Network.emulateNetworkConditions"); conditions != setup.end()) {
    const bool offline = FlagAt(conditions->second, "offline");
    if (offline) rules.clear();
    rules.push_back(Rule("", offline));
  }
  const absl::Status fenced = co_await session.workspace().Configure(
      call, {{kConditionsByRule, {{"matchedNetworkConditions", std::move(rules)}}}});
  co_return Is(fenced, code::kUnsupported) || ReasonOf(fenced) == cdp::kRefused ? absl::OkStatus() : fenced;
}

}  // namespace browserd
