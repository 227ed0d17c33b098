#pragma once

#include <absl/status/status.h>
#include <grpcpp/support/status.h>

#include "policy/json.h"

// Our errors on the wire: a gRPC status with a google.rpc.ErrorInfo.
namespace browserd {

grpc::Status ToRpcStatus(const absl::Status& status);

// A status without our ErrorInfo came from gRPC itself, and gets the nearest code.
absl::Status FromRpcStatus(const grpc::Status& status);

// {"code", "error"} and any details, for the ways in that speak JSON.
Json FailureJson(const absl::Status& failure);

}  // namespace browserd
