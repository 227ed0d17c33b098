#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <functional>

namespace browserd {

// Sends one request to a method such as "Management/ListLogs", and waits for its end. `on_each` is called whenever
// `response` has been filled.
absl::Status CallAndWait(grpc::Channel& channel, grpc::ClientContext& context, std::string_view method,
                         const google::protobuf::Message& request, google::protobuf::Message& response,
                         const std::function<void()>& on_each = nullptr);

}  // namespace browserd
