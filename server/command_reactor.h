#pragma once

#include <grpcpp/support/server_callback.h>

#include "browserd/v1/command.pb.h"
#include "engine/engine.h"

namespace browserd {

using CommandReactor = grpc::ServerBidiReactor<v1::CommandRequest, v1::CommandResponse>;

// Carries a CommandStream over gRPC. The reactor deletes itself.
CommandReactor* StartCommandReactor(Engine& engine, const grpc::CallbackServerContext& context, Caller caller);

}  // namespace browserd
