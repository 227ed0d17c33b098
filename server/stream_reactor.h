#pragma once

#include <grpcpp/support/server_callback.h>

#include "server/rpc/status.h"
#include "server/rpc_call.h"

namespace browserd {

// The writing half of a streaming RPC, as coroutines on the engine's loop see it. `Base` is one of gRPC's reactors.
template <typename Base, typename Response>
class StreamReactor : public Base {
 public:
  StreamReactor(Engine& engine, const grpc::CallbackServerContext& context)
      : loop_(engine.loop()), rpc_(engine, context) {}

  void OnWriteDone(bool ok) override {
    loop_.Post([this, ok] {
      broken_ = broken_ || !ok;
      ++written_;
      progressed_.Emit();
    });
  }
  void OnCancel() override { rpc_.Cancel(); }
  // On the loop, behind whatever the other reactions have posted.
  void OnDone() override {
    loop_.Post([this] { delete this; });
  }

 protected:
  Call call() const { return rpc_.call(); }

  // Writes in the order of the calls, and returns once gRPC has taken the message. It goes on after a cancellation, so
  // that last replies get out while the server stops; gRPC fails a write that can never finish.
  Task<> Write(Response message) {
    const Call unlimited(loop_);
    const uint64_t ticket = tickets_++;
    CO_RETURN_IF_ERROR(co_await unlimited.Until(progressed_, [&] { return written_ == ticket || broken_; }));
    if (!broken_) {
      this->StartWrite(&message);
      CO_RETURN_IF_ERROR(co_await unlimited.Until(progressed_, [&] { return written_ > ticket; }));
    }
    co_return broken_ ? Error(code::kCallCancelled, "the caller has gone") : absl::OkStatus();
  }

  // Only once every Write() has returned.
  void End(const absl::Status& status) { this->Finish(ToRpcStatus(status)); }

 private:
  Loop& loop_;
  RpcCall rpc_;
  uint64_t tickets_ = 0;
  uint64_t written_ = 0;
  bool broken_ = false;
  Signal<> progressed_;
};

}  // namespace browserd
