#pragma once

#include <absl/status/statusor.h>

#include "tests/support/fake_model.h"

// The server's side of both APIs. It shares no code with the client, so that one mistake cannot pass on both sides.
namespace browserd::testing {

// A failure's message is that of the 400.
absl::StatusOr<SeenPrompt> ReadChatRequest(HttpRequest request);
absl::StatusOr<SeenPrompt> ReadMessagesRequest(HttpRequest request);

Json ChatResponse(const SeenPrompt& prompt, const ModelReply& reply);
Json MessagesResponse(const SeenPrompt& prompt, const ModelReply& reply);

}  // namespace browserd::testing
