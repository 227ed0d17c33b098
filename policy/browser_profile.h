#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <string>

#include "browserd/v1/settings.pb.h"
#include "policy/egress_rules.h"

namespace browserd {

inline constexpr int kMaxSessionMinutes = 60;
inline constexpr int kMaxIdleSeconds = 900;

// One browser's settings, checked and with every default filled in.
struct BrowserProfile {
  // A named browser's limits must be in range; those of the unnamed one are cut to it. Fails with `invalid_argument`,
  // naming the setting after `place`.
  static absl::StatusOr<BrowserProfile> From(v1::BrowserSettings settings, const PrivateHosts& private_hosts,
                                             const std::string& place);

  std::chrono::seconds idle_limit() const { return std::chrono::seconds(settings.idle_timeout_seconds()); }
  std::chrono::seconds length_limit() const { return std::chrono::minutes(settings.max_session_minutes()); }

  v1::BrowserSettings settings;
  EgressRules egress;
  // Without the defaults.
  v1::BrowserSettings given;
};

// What a browser with no settings gets.
const v1::BrowserSettings& DefaultSettings();

// Each fails with `invalid_argument`, in words that follow the name of the value.
absl::Status CheckName(std::string_view name);
absl::Status CheckViewport(const v1::Viewport& viewport);
absl::Status CheckLocale(const std::string& locale);
absl::Status CheckTimezone(const std::string& timezone);
absl::Status CheckHeader(std::string_view name, std::string_view value);
absl::Status CheckHeaderValue(std::string_view value);

}  // namespace browserd
