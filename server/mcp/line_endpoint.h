#pragma once

#include <functional>
#include <map>

#include "server/mcp/protocol.h"

namespace browserd::mcp {

// MCP over a pair of pipes: one message a line each way. Use only on the loop's thread, and await Finish().
class LineEndpoint final : private Peer {
 public:
  using Send = std::function<void(const Json& message)>;

  // Cancelling `life` cancels every call.
  LineEndpoint(Call life, Connection& connection, Send send)
      : life_(std::move(life)), connection_(connection), send_(std::move(send)) {}

  void Receive(absl::StatusOr<std::string> line);

  // No more input will come. The calls in hand go on for as long as they keep finishing, and are then cancelled.
  Job Finish();

 private:
  Task<> Notify(Json notification) override;
  Task<Json> Ask(Call call, Json request) override;
  Job Serve(Call call, Json request);

  Call life_;
  Connection& connection_;
  Send send_;
  // Both by id. A question's answer is null until it comes.
  std::map<Json, Call> calls_;
  std::map<Json, Json> answers_;
  int64_t questions_ = 0;
  Signal<> changed_;
};

}  // namespace browserd::mcp
