#pragma once

#include <grpcpp/server_context.h>

#include <memory>
#include <optional>

#include "engine/engine.h"

namespace browserd {

// Carries one RPC's deadline and cancellation from gRPC's threads to the engine's.
class RpcCall {
 public:
  RpcCall(Engine& engine, const grpc::CallbackServerContext& context);

  // From any thread.
  void Cancel() const;

  // On the loop's thread.
  Call call() const;

 private:
  struct State {
    Engine& engine;
    Duration budget;
    std::optional<Call> call;
  };
  std::shared_ptr<State> state_;
};

}  // namespace browserd
