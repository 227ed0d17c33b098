#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "browserd/v1/config.pb.h"
#include "policy/browser_profile.h"

namespace browserd {

// The one agent of a server that lists none.
inline constexpr std::string_view kDefaultAgent = "default";

// Whose a call is. Sessions and everything in them belong to one agent and user.
struct Owner {
  std::string agent;
  std::string user;

  auto operator<=>(const Owner&) const = default;
};

// A tenant and its browsers.
struct Agent {
  // The named browser, or for an empty name the default one. Fails with `BROWSER_PROFILE_NOT_FOUND` or
  // `BROWSER_DISABLED`.
  absl::StatusOr<std::shared_ptr<const BrowserProfile>> FindBrowser(std::string_view name) const;

  // The first is the default.
  std::vector<std::shared_ptr<const BrowserProfile>> browsers;
  // Empty for all.
  std::vector<std::string> models;
  std::optional<int> max_sessions;
  std::optional<double> max_requests_per_second;
  std::optional<double> max_usd_per_day;
  int max_logins_mb = 256;
};

using Agents = std::map<std::string, Agent, std::less<>>;

// Fails with `invalid_argument` and names the place in the configuration.
absl::StatusOr<Agents> AgentsOf(const v1::Config& config);

}  // namespace browserd
