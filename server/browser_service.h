#pragma once

#include "browserd/v1/browser.grpc.pb.h"
#include "engine/engine.h"
#include "server/command_reactor.h"

namespace browserd {

// The gRPC way in. It only hands each call to the engine's loop.
class BrowserService final : public v1::Browser::CallbackService {
 public:
  explicit BrowserService(Engine& engine) : engine_(engine) {}

  grpc::ServerUnaryReactor* Read(grpc::CallbackServerContext* context, const v1::ReadRequest* request,
                                 v1::ReadResponse* response) override;
  grpc::ServerUnaryReactor* Execute(grpc::CallbackServerContext* context, const v1::ExecuteRequest* request,
                                    v1::ExecuteResponse* response) override;
  grpc::ServerWriteReactor<v1::ExecuteEvent>* StreamExecute(grpc::CallbackServerContext* context,
                                                            const v1::ExecuteRequest* request) override;
  CommandReactor* Command(grpc::CallbackServerContext* context) override;

 private:
  Engine& engine_;
};

}  // namespace browserd
