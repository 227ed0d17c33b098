#include "server/browser_service.h"

#include "server/unary_reactor.h"

namespace browserd {

grpc::ServerUnaryReactor* BrowserService::Read(grpc::CallbackServerContext* context, const v1::ReadRequest* request,
                                               v1::ReadResponse* response) {
  return new UnaryReactor<v1::ReadResponse>(engine_, *context, response, [this, request](Call call) {
    return engine_.dispatcher().Read(std::move(call), {std::string(kDefaultAgent)}, *request);
  });
}

CommandReactor* BrowserService::Command(grpc::CallbackServerContext* context) {
  return StartCommandReactor(engine_, *context, {std::string(kDefaultAgent)});
}

}  // namespace browserd
