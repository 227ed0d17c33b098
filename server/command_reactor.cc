#include "server/command_reactor.h"

#include "engine/commands/command_stream.h"
#include "server/stream_reactor.h"

namespace browserd {
namespace {

class Reactor final : public StreamReactor<CommandReactor, v1::CommandResponse> {
 public:
  Reactor(Engine& engine, const grpc::CallbackServerContext& context, Caller caller)
      : StreamReactor(engine, context), engine_(engine) {
    engine.loop().Spawn(Serve(std::move(caller)));
  }

  void OnReadDone(bool ok) override {
    engine_.loop().Post([this, ok] {
      read_ = ok;
      read_done_.Emit();
    });
  }

 private:
  Job Serve(Caller caller) {
    const Call call = this->call();
    const auto send = [this](const Call&, v1::CommandResponse reply) { return Write(std::move(reply)); };
    const auto stream = std::make_shared<CommandStream>(engine_.dispatcher(), call, std::move(caller), send);
    while ((co_await stream->AwaitRoom()).ok()) {
      read_.reset();
      StartRead(&request_);
      if (!(co_await call.Until(read_done_, [this] { return read_.has_value(); })).ok() || read_ != true) break;
      stream->Receive(std::move(request_));
    }
    co_await stream->Drain();
    End(call.Check());
  }

  Engine& engine_;
  v1::CommandRequest request_;
  std::optional<bool> read_;
  Signal<> read_done_;
};

}  // namespace

CommandReactor* StartCommandReactor(Engine& engine, const grpc::CallbackServerContext& context, Caller caller) {
  return new Reactor(engine, context, std::move(caller));
}

}  // namespace browserd
