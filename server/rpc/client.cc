#include "server/rpc/client.h"

#include <absl/strings/str_cat.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub_callback.h>
#include <grpcpp/support/channel_arguments.h>

#include "server/rpc/duplex.h"
#include "server/rpc/status.h"

namespace browserd {
namespace {

// Lives until gRPC is done with it and its stream has gone.
struct Reactor final : grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
  explicit Reactor(Loop& loop)
      : loop(loop),
        running(loop.io().get_executor()),
        duplex(
            loop, [this](grpc::ByteBuffer* bytes) { StartRead(bytes); },
            [this](grpc::ByteBuffer* bytes) { StartWrite(bytes); }) {}

  void OnReadDone(bool ok) override { duplex.OnReadDone(ok); }
  void OnWriteDone(bool ok) override { duplex.OnWriteDone(ok); }
  void OnDone(const grpc::Status& status) override {
    loop.Post([kept = std::move(self), outcome = FromRpcStatus(status)] {
      kept->ending = outcome;
      kept->running.reset();
      kept->ended.Emit();
    });
  }

  Loop& loop;
  asio::executor_work_guard<asio::io_context::executor_type> running;
  Duplex duplex;
  grpc::ClientContext context;
  std::shared_ptr<Reactor> self;
  std::optional<absl::Status> ending;
  Signal<> ended;
};

class Stream final : public ClientStream {
 public:
  Stream(Call call, std::shared_ptr<Reactor> reactor)
      : call_(std::move(call)), reactor_(std::move(reactor)), to_call_(call_.OnCancel([this] { Cancel(); })) {}
  ~Stream() override {
    reactor_->context.TryCancel();
    LetGo();
  }

  Task<bool> Read(google::protobuf::Message& message) override {
    CO_ASSIGN_OR_RETURN(const bool arrived, co_await reactor_->duplex.Read(call_, message));
    if (arrived) co_return true;
    LetGo();
    CO_RETURN_IF_ERROR(co_await call_.Until(reactor_->ended, [this] { return reactor_->ending.has_value(); }));
    CO_RETURN_IF_ERROR(reactor_->ending.value_or(absl::OkStatus()));
    co_return false;
  }
  Task<> Write(const google::protobuf::Message& message) override { return reactor_->duplex.Write(message); }
  void FinishWriting() override {
    if (!reactor_->duplex.broken()) reactor_->StartWritesDone();
    reactor_->duplex.Close();
  }
  void Cancel() override { reactor_->context.TryCancel(); }

 private:
  // Until then, gRPC lets operations be started from outside its reactions.
  void LetGo() {
    reactor_->duplex.Close();
    if (std::exchange(holding_, false)) reactor_->RemoveHold();
  }

  Call call_;
  std::shared_ptr<Reactor> reactor_;
  Subscription to_call_;
  bool holding_ = true;
};

}  // namespace

void NoticeSilence(grpc::ChannelArguments& arguments, Duration interval, Duration patience) {
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, static_cast<int>(interval / 1ms));
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // The second is what gRPC 1.83 acts on, and is a minute unless it is set.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, static_cast<int>(patience / 1ms));
  arguments.SetInt("grpc.http2.ping_timeout_ms", static_cast<int>(patience / 1ms));
}

std::unique_ptr<ClientStream> RpcClient::Open(const Call& call, std::string_view method) const {
  auto reactor = std::make_shared<Reactor>(call.loop());
  reactor->self = reactor;
  for (const auto& [name, value] : metadata_) reactor->context.AddMetadata(name, value);
  if (call.remaining() < Call::kForever / 2)
    reactor->context.set_deadline(std::chrono::system_clock::now() + call.remaining());
  grpc::GenericStubCallback(channel_).PrepareBidiStreamingCall(&reactor->context, absl::StrCat("/browserd.v1.", method),
                                                               {}, reactor.get());
  reactor->AddHold();
  reactor->StartCall();
  return std::make_unique<Stream>(call, std::move(reactor));
}

Task<std::unique_ptr<ClientStream>> RpcClient::Send(const Call& call, std::string_view method,
                                                    const google::protobuf::Message& request) const {
  std::unique_ptr<ClientStream> stream = Open(call, method);
  CO_RETURN_IF_ERROR(co_await stream->Write(request));
  stream->FinishWriting();
  co_return stream;
}

Task<> RpcClient::Ask(const Call& call, std::string_view method, const google::protobuf::Message& request,
                      google::protobuf::Message& response) const {
  CO_ASSIGN_OR_RETURN(const std::unique_ptr<ClientStream> stream, co_await Send(call, method, request));
  CO_ASSIGN_OR_RETURN(const bool answered, co_await stream->Read(response));
  if (!answered) co_return Error(code::kUnreachable, "the server gave no answer");
  co_return (co_await stream->Read(response)).status();
}

}  // namespace browserd
