#pragma once

#include <string>

#include "engine/commands/scope.h"

namespace browserd {

// Puts one of the owner's saved states into the scope's window, in place of what that has for the same hosts.
Task<v1::StateResult> LoadSavedState(Scope& scope, const std::string& name);

// Fails with `unsupported` on a desktop, whose profile is a person's own.
absl::Status RefuseOnDesktop(const Scope& scope, std::string_view what);

}  // namespace browserd
