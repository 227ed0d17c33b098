#include "server/browser_service.h"

#include "server/stream_reactor.h"
#include "server/unary_reactor.h"

namespace browserd {
namespace {

// The server listens on loopback only, for one agent that needs no key.
Caller TheCaller() { return {std::string(kDefaultAgent)}; }

class ExecuteReactor final : public StreamReactor<grpc::ServerWriteReactor<v1::ExecuteEvent>, v1::ExecuteEvent> {
 public:
  ExecuteReactor(Engine& engine, const grpc::CallbackServerContext& context, const v1::ExecuteRequest& request)
      : StreamReactor(engine, context) {
    engine.loop().Spawn(Serve(engine.executor(), request));
  }

 private:
  Job Serve(Executor& executor, v1::ExecuteRequest request) {
    const auto send_step = [this](const v1::Step& step) {
      v1::ExecuteEvent event;
      *event.mutable_step() = step;
      return Write(std::move(event));
    };
    absl::StatusOr<v1::ExecuteResponse> result =
        co_await Guard(executor.Execute(call(), TheCaller(), std::move(request), send_step));
    absl::Status ending = result.status();
    if (result.ok()) {
      v1::ExecuteEvent last;
      last.mutable_result()->Swap(&*result);
      ending = co_await Write(std::move(last));
    }
    End(ending);
  }
};

}  // namespace

grpc::ServerUnaryReactor* BrowserService::Read(grpc::CallbackServerContext* context, const v1::ReadRequest* request,
                                               v1::ReadResponse* response) {
  return new UnaryReactor<v1::ReadResponse>(engine_, *context, response, [this, request](Call call) {
    return engine_.dispatcher().Read(std::move(call), TheCaller(), *request);
  });
}

grpc::ServerUnaryReactor* BrowserService::Execute(grpc::CallbackServerContext* context,
                                                  const v1::ExecuteRequest* request, v1::ExecuteResponse* response) {
  return new UnaryReactor<v1::ExecuteResponse>(engine_, *context, response, [this, request](Call call) {
    return engine_.executor().Execute(std::move(call), TheCaller(), *request);
  });
}

grpc::ServerWriteReactor<v1::ExecuteEvent>* BrowserService::StreamExecute(grpc::CallbackServerContext* context,
                                                                          const v1::ExecuteRequest* request) {
  return new ExecuteReactor(engine_, *context, *request);
}

CommandReactor* BrowserService::Command(grpc::CallbackServerContext* context) {
  return StartCommandReactor(engine_, *context, TheCaller());
}

}  // namespace browserd
