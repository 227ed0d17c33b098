#pragma once

#include <memory>
#include <string>

#include "engine/commands/scope.h"

// Opening pages and tabs, for the commands that do.
namespace browserd {

// Applies the session's rules to a URL that the caller gave.
absl::StatusOr<Url> CheckUrl(Scope& scope, std::string_view text);

// The same, and holds it for approval if navigation needs that. Unless a model chose the URL, its origin may then have
// the session's extra headers and credentials.
absl::StatusOr<Url> ClearUrl(Scope& scope, std::string_view text);

// Loads a checked URL in the scope's tab.
Task<v1::NavigateResult> OpenPage(Scope& scope, const Url& url, v1::LoadState until = v1::LOAD_STATE_LOAD);

// Waits for the navigation under way in the scope's tab, and describes the page.
Task<v1::NavigateResult> AwaitPage(Scope& scope, const std::string& requested_url, v1::LoadState until);

// Makes a blank tab in `window` the active one and the scope's.
Task<> OpenTab(Scope& scope, std::shared_ptr<Lease> window);

// Stops the script that has frozen the scope's tab, if one has, since it would hold back a navigation too.
void Unfreeze(Scope& scope);

}  // namespace browserd
