#pragma once

#include <optional>

#include "browserd/v1/effects.pb.h"
#include "policy/json.h"

// Putting a held action to the host's user by elicitation, which the model neither sees nor answers.
namespace browserd::mcp {

// Whether a client with these capabilities can show its user a form.
bool CanAskUser(const Json& capabilities);

// The `elicitation/create` request, without an id.
Json ApprovalQuestion(const v1::PendingAction& held);

// What the user said; nothing if they only dismissed the question.
std::optional<bool> Verdict(const Json& answer);

}  // namespace browserd::mcp
