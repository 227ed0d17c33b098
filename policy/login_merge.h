#pragma once

#include "policy/login_state.h"

namespace browserd {

// Does to `stored` what one session has done in going from `before` to `after`, and so leaves what other sessions have
// done meanwhile. An origin that is not in `after` counts as untouched. Then makes the result fit a state's limits, by
// taking out what changed longest ago.
void MergeChanges(const LoginState& before, const LoginState& after, double now, LoginState& stored);

// Whether there is anything to merge.
bool HasChanges(const LoginState& before, const LoginState& after);

}  // namespace browserd
