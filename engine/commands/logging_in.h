#pragma once

#include "engine/commands/scope.h"
#include "engine/session/saved_logins.h"

namespace browserd {

// Fills in and sends the login form of the page that the scope's tab has just opened, and judges what follows. Fails
// with reason `no_login_form`, `wrong_origin` or `login_failed`.
Task<v1::AuthResult> LogIn(Scope& scope, const SavedLogins::Secret& secret);

}  // namespace browserd
