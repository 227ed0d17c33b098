#include "server/rpc_call.h"

namespace browserd {

RpcCall::RpcCall(Engine& engine, const grpc::CallbackServerContext& context)
    : state_(
          new State{engine, std::min<Duration>(context.deadline() - std::chrono::system_clock::now(), Call::kForever)},
          // A Call belongs to the loop's thread until its end.
          [](State* state) { state->engine.loop().Post([owned = std::unique_ptr<State>(state)] {}); }) {}

void RpcCall::Cancel() const {
  state_->engine.loop().Post(
      [self = *this] { self.call().Cancel(Error(code::kCallCancelled, "the caller cancelled")); });
}

Call RpcCall::call() const {
  if (!state_->call) state_->call = state_->engine.NewCall().Within(state_->budget);
  return *state_->call;
}

}  // namespace browserd
