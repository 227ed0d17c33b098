#pragma once

#include "engine/commands/scope.h"

namespace browserd {

// Trying a page again on Browser-Use, when the pool meets a captcha, a bot check or an empty page. Only the page's URL
// goes there, and only from a session that holds nothing private.

// Rules the fallback out for a session whose command could put something private in it.
void GuardPrivacy(Scope& scope);

// Opens a checked URL as OpenPage does, and falls back if that is called for and allowed.
Task<v1::NavigateResult> OpenPageOrFallBack(Scope& scope, const Url& url, v1::LoadState until = v1::LOAD_STATE_LOAD);

// The same for the page that the scope's tab is on.
Task<> FallBackIfWalled(Scope& scope);

}  // namespace browserd
