#pragma once

#include <string>
#include <vector>

#include "engine/page/context.h"
#include "policy/login_state.h"

namespace browserd {

// A state with all of a context's cookies.
Task<LoginState> ReadCookies(const Call& call, const Context& context);

// Sets a state's cookies, and gives the context's afterwards. Any that the browser refuses are missing from those.
Task<LoginState> WriteCookies(const Call& call, const Context& context, const LoginState& state);

}  // namespace browserd
