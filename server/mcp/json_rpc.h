#pragma once

#include <absl/status/statusor.h>

#include <expected>
#include <string>

#include "policy/json.h"

// JSON-RPC 2.0, as MCP narrows it: no batches, and no null ids.
namespace browserd::mcp {

// The longest message that is taken, which is what one gRPC message holds.
inline constexpr size_t kMaxMessageBytes = size_t{4} << 20U;

enum class Fault : int16_t {
  kParse = -32700,
  kInvalidRequest = -32600,
  kUnknownMethod = -32601,
  kInvalidParams = -32602,
  kRefused = -32000,
  kHeaderMismatch = -32020,
  kUnknownVersion = -32022,
};

// These answer `request`, which may be anything.
Json Success(const Json& request, Json result);
Json Failure(const Json& request, Fault fault, std::string_view message);

bool FailedWith(const Json& response, Fault fault);

Json Notification(std::string_view method, Json params);

// A request, a notification or a response; or else the failure to send back.
std::expected<Json, Json> ParseMessage(absl::StatusOr<std::string> text);

inline bool IsRequest(const Json& message) { return message.contains("method") && message.contains("id"); }

}  // namespace browserd::mcp
