#pragma once

#include <grpcpp/server_builder.h>

#include <list>
#include <memory>
#include <set>

#include "server/methods.h"

namespace browserd {

// The gRPC way in. Every call passes here: it is identified, checked and counted, and then handed to its method on the
// engine's loop. Nothing of a request is read before that.
class RpcFront {
 public:
  // They must all outlive the gRPC server, and this must outlive the engine's loop.
  RpcFront(Methods methods, Engine& engine, Fleet& fleet, Gate& gate, const std::string& public_url);
  ~RpcFront();

  void RegisterWith(grpc::ServerBuilder& builder);

  // On the loop's thread: cancels the calls whose key or token has stopped working.
  void Review();
  // On the loop's thread: cancels the calls that would never end, now and from now on.
  void EndEndlessCalls();

 private:
  class Reactor;
  class Service;

  Task<> Serve(Rpc& rpc, const Methods::Method& method);

  Methods methods_;
  Engine& engine_;
  Fleet& fleet_;
  Gate& gate_;
  const std::string& public_url_;
  std::map<std::string, std::unique_ptr<Service>> services_;
  std::set<const Rpc*> in_hand_;
  Call endless_;
};

}  // namespace browserd
