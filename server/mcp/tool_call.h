#pragma once

#include <functional>
#include <string>

#include "server/mcp/connection.h"
#include "server/mcp/tool_result.h"
#include "server/mcp/tools.h"

namespace browserd::mcp {

// One call of a tool, as RPCs.
class ToolCall {
 public:
  using Progress = std::function<void(std::string message)>;

  ToolCall(Call call, Connection& connection, std::string_view traceparent, Progress progress);

  asio::awaitable<ToolResult> Run(const Tool& tool, Json arguments);

  // Passes on a person's answer to an action that is held in that session.
  asio::awaitable<ToolResult> Answer(std::string session_key, std::string confirmation_id, bool approved);

  // The session that the call ran in, if that is still open.
  const std::string& session_key() const { return session_key_; }

 private:
  struct Reply {
    v1::CommandResponse last;
    std::optional<std::string> file;
  };

  Task<ToolResult> TryRun(const Tool& tool, Json arguments);
  Task<ToolResult> Read(Json json);
  Task<ToolResult> Execute(Json json);
  Task<ToolResult> Command(const RpcClient& client, v1::CommandRequest request);
  Task<Reply> Send(const RpcClient& client, v1::CommandRequest request);

  Call call_;
  Connection& connection_;
  RpcClient client_;
  Progress progress_;
  std::string session_key_;
};

}  // namespace browserd::mcp
