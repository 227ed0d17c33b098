#pragma once

#include "policy/login_state.h"

namespace browserd {

// Playwright's storage-state JSON. An origin may also have a "sessionStorage", which Playwright passes over.

// Fails with `invalid_argument` and names the place, but quotes no value.
absl::StatusOr<LoginState> ParseStorageState(std::string text);

std::string WriteStorageState(const LoginState& state);

}  // namespace browserd
