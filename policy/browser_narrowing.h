#pragma once

#include "policy/browser_profile.h"

namespace browserd {

// The browser that an agent gets by putting `wanted` on top of a configured one. What the operator has set in `base`
// can be narrowed but not widened. Fails with `invalid_argument`, or with `permission_denied` naming the setting.
absl::StatusOr<BrowserProfile> Narrow(const BrowserProfile& base, const v1::BrowserSettings& wanted);

}  // namespace browserd
