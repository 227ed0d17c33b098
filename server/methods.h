#pragma once

#include <functional>
#include <map>
#include <string>

#include "engine/base/call.h"
#include "policy/caller.h"
#include "policy/request_rules.h"
#include "server/rpc/stream.h"

namespace browserd {

class Engine;
class Fleet;
class Gate;

// One call of a method, on the engine's loop, from a caller that may make it.
struct Rpc {
  // Counts one request against the agent's rate, unless another replica has. Fails with `rate_limited`.
  absl::Status Count() const;

  // Also cancelled when the caller's key or token stops working.
  Call call;
  Caller caller;
  RpcStream& stream;
  Engine& engine;
  Fleet& fleet;
  Gate& gate;
  // Where people reach the HTTP port, without a final slash. Empty if it is not open.
  const std::string& public_url;
  const google::protobuf::MethodDescriptor& method;
  Metadata metadata;
  // How many replicas have passed it on.
  int hops = 0;
};

// Who may call a method, and how it behaves.
struct Access {
  bool keys = false;
  bool operator_key = false;
  bool tokens = false;
  bool desktops = false;
  // A link's call is passed to the replica that holds its session.
  bool links = false;
  // It lasts until it is cancelled, so a replica that is leaving does not wait for it.
  bool endless = false;
  // It calls Rpc::Count() itself.
  bool counts_itself = false;
};

// Whoever may see what a user has.
inline constexpr Access kOwners{.keys = true, .operator_key = true, .tokens = true};

// Such as "Browser/Read".
std::string NameOf(const google::protobuf::MethodDescriptor& method);

// The server's RPCs, by those names.
class Methods {
 public:
  using Handler = std::function<Task<>(Rpc&)>;
  struct Method {
    Access access;
    Handler handle;
  };

  void AddStream(const std::string& name, Access access, Handler handle) {
    methods_[name] = {access, std::move(handle)};
  }

  template <typename Request, typename Response>
  void AddUnary(const std::string& name, Access access,
                asio::awaitable<absl::StatusOr<Response>> (*answer)(Rpc&, Request)) {
    AddUnary<Request, Response>(name, access, std::function(answer));
  }

  // The request's fields are checked against their rules.
  template <typename Request, typename Response>
  void AddUnary(const std::string& name, Access access, std::function<Task<Response>(Rpc&, Request)> answer) {
    AddStream(name, access, [answer = std::move(answer)](Rpc& rpc) { return Answer<Request, Response>(rpc, answer); });
  }

  const std::map<std::string, Method>& all() const { return methods_; }

 private:
  template <typename Request, typename Response>
  static Task<> Answer(Rpc& rpc, std::function<Task<Response>(Rpc&, Request)> answer);

  std::map<std::string, Method> methods_;
};

// Reads the one request of a call.
Task<> ReadRequest(Rpc& rpc, google::protobuf::Message& request);

template <typename Request, typename Response>
Task<> Methods::Answer(Rpc& rpc, std::function<Task<Response>(Rpc&, Request)> answer) {
  Request request;
  CO_RETURN_IF_ERROR(co_await ReadRequest(rpc, request));
  CO_RETURN_IF_ERROR(CheckFields(request));
  CO_ASSIGN_OR_RETURN(const Response response, co_await answer(rpc, std::move(request)));
  co_return co_await rpc.stream.Write(response);
}

// Each is in the file of its service.
void AddBrowserMethods(Methods& methods);
void AddLiveMethods(Methods& methods);
void AddDesktopMethods(Methods& methods);
void AddLoginsMethods(Methods& methods);
void AddManagementMethods(Methods& methods);

}  // namespace browserd
