#pragma once

#include "engine/commands/scope.h"

namespace browserd {

// Keeps stored passwords from the commands of a session that has entered one. All do nothing in other sessions.

// Takes them out of the documents of the scope's tab. Masking replies would not be enough, since a search or a cut-off
// text gives a password away piece by piece.
Task<> WipePasswords(Scope& scope);

// Masks them in what lives outside documents, such as URLs, cookies and console messages.
void MaskPasswords(const Session& session, v1::CommandResponse& response);

// Fails with reason `password_guard` for a downloaded file that holds one, which masking would corrupt.
absl::Status CheckDownload(const Scope& scope, const v1::CommandResponse& response);

}  // namespace browserd
