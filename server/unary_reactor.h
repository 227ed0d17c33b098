#pragma once

#include <grpcpp/support/server_callback.h>

#include <functional>

#include "server/rpc/status.h"
#include "server/rpc_call.h"

namespace browserd {

// Answers a unary RPC with the result of a task on the engine's loop.
template <typename Response>
class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  using Work = std::function<Task<Response>(Call)>;

  UnaryReactor(Engine& engine, const grpc::CallbackServerContext& context, Response* response, Work work)
      : rpc_(engine, context) {
    engine.loop().Spawn(Answer(std::move(work), response));
  }

  void OnCancel() override { rpc_.Cancel(); }
  void OnDone() override { delete this; }

 private:
  Job Answer(Work work, Response* response) {
    absl::StatusOr<Response> result = co_await Guard(work(rpc_.call()));
    if (result.ok()) response->Swap(&*result);
    Finish(ToRpcStatus(result.status()));
  }

  RpcCall rpc_;
};

}  // namespace browserd
