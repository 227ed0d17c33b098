#include "server/mcp/json_rpc.h"

#include "policy/limits.h"

namespace browserd::mcp {
namespace {

bool IsId(const Json& id) { return id.is_number() || (id.is_string() && AsString(id).size() <= 1024); }

}  // namespace

Json Success(const Json& request, Json result) {
  return {{"jsonrpc", "2.0"}, {"id", At(request, "id")}, {"result", std::move(result)}};
}

Json Failure(const Json& request, Fault fault, std::string_view message) {
  return {{"jsonrpc", "2.0"},
          {"id", IsId(At(request, "id")) ? At(request, "id") : Json()},
          {"error", {{"code", static_cast<int>(fault)}, {"message", message}}}};
}

bool FailedWith(const Json& response, Fault fault) {
  return IntAt(response, "error", "code") == static_cast<int>(fault);
}

Json Notification(std::string_view method, Json params) {
  return {{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}};
}

std::expected<Json, Json> ParseMessage(absl::StatusOr<std::string> text) {
  const absl::Status size = text.ok() ? CheckSize(*text, kMaxMessageBytes, "the message") : text.status();
  absl::StatusOr<Json> parsed = text.ok() ? ParseShallowJson(*std::move(text)) : size;
  if (!parsed.ok()) return std::unexpected(Failure({}, Fault::kParse, parsed.status().message()));
  const Json& message = *parsed;
  const auto invalid = [&](std::string_view why) {
    return std::unexpected(Failure(message, Fault::kInvalidRequest, why));
  };
  // Said only now, so that the failure has the request's id.
  if (!size.ok()) return invalid(size.message());
  if (StringAt(message, "jsonrpc") != "2.0") return invalid(R"(a message is one object with "jsonrpc":"2.0")");
  if (!message.contains("method") && (message.contains("result") || message.contains("error")))
    return *std::move(parsed);
  if (!At(message, "method").is_string()) return invalid("method must be a string");
  if (message.contains("id") && !IsId(At(message, "id"))) return invalid("id must be a number or a short string");
  if (message.contains("params") && !At(message, "params").is_object()) return invalid("params must be an object");
  return *std::move(parsed);
}

}  // namespace browserd::mcp
