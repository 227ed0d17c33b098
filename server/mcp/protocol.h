#pragma once

#include <optional>

#include "server/mcp/connection.h"
#include "server/mcp/json_rpc.h"

// MCP's methods, for both generations of the protocol and both transports.
namespace browserd::mcp {

// The client, as one request's transport reaches it.
class Peer {
 public:
  virtual ~Peer() = default;

  virtual Task<> Notify(Json notification) = 0;

  // Keeps proxies from taking a long call for a dead one.
  virtual Task<> KeepAlive() { co_return absl::OkStatus(); }

  // Sends a request of our own, and gives its result.
  virtual Task<Json> Ask(Call /*call*/, Json /*request*/) { co_return Error(code::kUnsupported, "no way to ask"); }
};

inline absl::Status Cancellation() { return Error(code::kCallCancelled, "the client cancelled the call"); }

// Whether it follows the rules of 2026, which have no handshake, rather than those that start with `initialize`.
bool IsStateless(const Json& request);

// Empty for a request that is not stateless.
const std::string& VersionOf(const Json& request);
const Json& CapabilitiesOf(const Json& request);

bool IsHandshakeVersion(std::string_view version);
bool IsStatelessVersion(std::string_view version);
Json UnknownVersion(const Json& request, std::string_view version);

// The failure of a stateless request whose `_meta` is not in order.
std::optional<Json> CheckEnvelope(const Json& request);

// The response to a request. Nothing of it runs on after it returns.
asio::awaitable<Json> Respond(Call call, Connection& connection, Peer& peer, const Json& request);

}  // namespace browserd::mcp
