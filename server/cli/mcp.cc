#include <unistd.h>

#include "engine/base/random.h"
#include "server/cli/client.h"
#include "server/cli/line_reader.h"
#include "server/cli/output.h"
#include "server/mcp/line_endpoint.h"

namespace browserd::cli {
namespace {

// A conversation has long pauses, and a server of one's own has nobody else to make room for.
Invocation WithLongSessions(Invocation invocation) {
  if (!invocation.server.empty() || !invocation.config_path.empty()) return invocation;
  invocation.config_flags.mutable_browser()->set_idle_timeout_seconds(900);
  invocation.config_flags.mutable_browser()->set_max_session_minutes(60);
  return invocation;
}

Job Converse(Call life, LineReader& input, mcp::Connection& connection, bool owns_session) {
  mcp::LineEndpoint endpoint(life, connection, PrintJson);
  while (true) {
    std::optional<absl::StatusOr<std::string>> line;
    co_await life.loop().Offload([&] { line = input.Next(); });
    if (!line) break;
    endpoint.Receive(*std::move(line));
  }
  co_await endpoint.Finish();
  if (owns_session) std::ignore = co_await mcp::CloseSession(Call(life.loop(), 2s), connection);
}

}  // namespace

int Mcp(const Invocation& invocation) {
  Loop loop;
  const Call life(loop);
  LineReader input(STDIN_FILENO);
  const auto client = Client::Connect(WithLongSessions(invocation), [&] {
    loop.Post([&] { life.Cancel(mcp::Cancellation()); });
    input.Interrupt();
  });
  if (!client.ok()) return Fail(client.status(), false);

  if (isatty(STDIN_FILENO) != 0)
    Remark("this waits for an MCP host's messages; `browserd mcp --help` shows how to set one up");

  const std::string& named_session = StringAt(invocation.request, "sessionKey");
  mcp::Connection connection((*client)->channel(), (*client)->metadata(),
                             {.all_tools = FlagAt(invocation.request, "allTools"),
                              .user = StringAt(invocation.request, "user"),
                              .browser = StringAt(invocation.request, "browser"),
                              .session_key = named_session.empty() ? "mcp-" + RandomToken() : named_session});
  loop.Spawn(Converse(life, input, connection, named_session.empty()));
  loop.io().run();
  return kSuccess;
}

}  // namespace browserd::cli
