#pragma once

#include <list>
#include <memory>
#include <string>

#include "engine/base/call.h"
#include "policy/json.h"
#include "server/rpc/client.h"

namespace browserd::mcp {

// What the host chose when it connected. The model can change none of it but the session.
struct Options {
  bool all_tools = false;
  std::string user;
  std::string browser;
  // The session of calls that name none. Without one, opening a page makes up a key for the model to pass on.
  std::string session_key;
};

// One client's link to a browserd. It holds nothing that a later request needs, so over HTTP each request has its own.
class Connection {
 public:
  Connection(std::shared_ptr<grpc::Channel> channel, Metadata metadata, Options options);

  const Options& options() const { return options_; }

  // The server refuses this client any approval.
  RpcClient ForModel(std::string_view traceparent = "") const;
  // Only for passing on the answer that a person gave.
  RpcClient ForPerson() const;

  // Waits for the earlier calls in that session. The turn lasts as long as the result is kept.
  Task<Subscription> TakeTurn(const Call& call, const std::string& session_key);

  // As `initialize` gave them.
  Json client_capabilities;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  Metadata metadata_;
  Options options_;
  std::list<std::string> turns_;
  Signal<> turn_ended_;
};

// Whether gRPC can carry it.
bool FitsInMetadata(std::string_view value);

// Closes the connection's own session, if it is open.
Task<> CloseSession(const Call& call, const Connection& connection);

}  // namespace browserd::mcp
