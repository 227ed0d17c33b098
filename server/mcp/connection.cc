#include "server/mcp/connection.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "browserd/v1/command.pb.h"

namespace browserd::mcp {

Connection::Connection(std::shared_ptr<grpc::Channel> channel, Metadata metadata, Options options)
    : channel_(std::move(channel)), metadata_(std::move(metadata)), options_(std::move(options)) {
  metadata_["browserd-channel"] = "mcp";
}

RpcClient Connection::ForModel(std::string_view traceparent) const {
  Metadata metadata = metadata_;
  metadata["browserd-no-approval"] = "1";
  if (!traceparent.empty() && FitsInMetadata(traceparent)) metadata["traceparent"] = traceparent;
  return {channel_, std::move(metadata)};
}

RpcClient Connection::ForPerson() const { return {channel_, metadata_}; }

Task<Subscription> Connection::TakeTurn(const Call& call, const std::string& session_key) {
  const auto mine = turns_.insert(turns_.end(), session_key);
  Subscription turn(nullptr, [this, mine](void*) {
    turns_.erase(mine);
    turn_ended_.Emit();
  });
  CO_RETURN_IF_ERROR(co_await call.Until(turn_ended_, [&] { return std::ranges::find(turns_, *mine) == mine; }));
  co_return turn;
}

bool FitsInMetadata(std::string_view value) {
  return value.size() <= 2048 && std::ranges::all_of(value, [](char c) { return absl::ascii_isprint(c); });
}

Task<> CloseSession(const Call& call, const Connection& connection) {
  v1::CommandRequest request;
  request.set_session_key(connection.options().session_key);
  request.set_user(connection.options().user);
  request.set_browser(connection.options().browser);
  request.mutable_close();
  v1::CommandResponse reply;
  co_return co_await connection.ForModel().Ask(call, "Browser/Command", request, reply);
}

}  // namespace browserd::mcp
