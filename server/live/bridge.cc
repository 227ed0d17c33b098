#include "server/live/bridge.h"

#include <absl/strings/ascii.h>

#include <boost/asio/experimental/awaitable_operators.hpp>

#include "browserd/v1/live.pb.h"
#include "policy/proto_json.h"
#include "server/rpc/new_message.h"
#include "server/rpc/status.h"

namespace browserd::live {
namespace {

using google::protobuf::Message;
using google::protobuf::MethodDescriptor;

constexpr Duration kOpeningLimit = 10s;
constexpr size_t kMaxKeyBytes = 4096;

const MethodDescriptor* FindMethod(const std::string& name) {
  const auto* live = v1::WatchRequest::descriptor()->file()->FindServiceByName("Live");
  const auto* management = v1::SessionList::descriptor()->file()->FindServiceByName("Management");
  if (name == "Live/Watch") return live->FindMethodByName("Watch");
  if (name == "Live/CreateLiveUrl") return live->FindMethodByName("CreateLiveUrl");
  return name == "Management/ListSessions" ? management->FindMethodByName("ListSessions") : nullptr;
}

Task<Json> ReceiveJson(WebSocket& socket) {
  CO_ASSIGN_OR_RETURN(std::string text, co_await socket.Receive());
  co_return ParseShallowJson(std::move(text));
}

Task<> PassRequest(WebSocket& socket, const MethodDescriptor& method, ClientStream& stream) {
  CO_ASSIGN_OR_RETURN(Json json, co_await ReceiveJson(socket));
  const std::unique_ptr<Message> request = NewMessage(method.input_type());
  CO_RETURN_IF_ERROR(FromJson(std::move(json), *request));
  // Reading gives the reason for a failure.
  std::ignore = co_await stream.Write(*request);
  co_return absl::OkStatus();
}

// Ends when the socket does.
Job PassRequests(Call call, WebSocket& socket, const MethodDescriptor& method, ClientStream& stream) {
  absl::Status status;
  while (status.ok()) status = co_await PassRequest(socket, method, stream);
  call.Cancel(status);
}

Task<> PassReplies(Call call, WebSocket& socket, const MethodDescriptor& method, ClientStream& stream) {
  while (true) {
    const std::unique_ptr<Message> reply = NewMessage(method.output_type());
    CO_ASSIGN_OR_RETURN(const bool arrived, co_await stream.Read(*reply));
    if (!arrived) co_return absl::OkStatus();
    std::string image;
    auto* event = google::protobuf::DynamicCastMessage<v1::WatchEvent>(reply.get());
    if (event != nullptr && event->has_frame()) image.swap(*event->mutable_frame()->mutable_image());
    socket.Send(DumpJson({{"reply", ToJson(*reply)}}));
    if (!image.empty()) socket.Send(std::move(image), true);
    CO_RETURN_IF_ERROR(co_await socket.Flush(call));
  }
}

void End(WebSocket& socket, const absl::Status& outcome) {
  socket.Send(DumpJson(outcome.ok() ? Json::object() : Json{{"failure", FailureJson(outcome)}}));
  socket.Close();
}

Job PassRepliesAndEnd(Call call, WebSocket& socket, const MethodDescriptor& method, ClientStream& stream) {
  End(socket, co_await Guard(PassReplies(std::move(call), socket, method, stream)));
}

// A visitor who has shown no key may not keep a connection.
Job CloseUnless(Call opened, Call call) {
  if (Is(co_await opened.Sleep(Call::kForever), code::kTimeout)) call.Cancel(Invalid("no RPC was begun"));
}

Task<> Carry(Call socket_life, WebSocket& socket, std::shared_ptr<grpc::Channel> channel, bool may_use_keys) {
  const Call opening = socket_life.Branch().Within(kOpeningLimit);
  socket_life.loop().Spawn(CloseUnless(opening, socket_life));
  CO_ASSIGN_OR_RETURN(const Json head, co_await ReceiveJson(socket));
  const MethodDescriptor* method = FindMethod(StringAt(head, "method"));
  if (method == nullptr) co_return Invalid("the live view has no such method");
  if (!may_use_keys && method->name() != "Watch") {
    co_return Error(code::kForbidden, "without a client certificate, only a link can be opened");
  }
  const std::string& key = StringAt(head, "key");
  if (key.size() > kMaxKeyBytes || !std::ranges::all_of(key, absl::ascii_isprint)) {
    co_return Error(code::kUnknownCaller, "that is not a key or token");
  }
  Metadata metadata;
  if (!key.empty()) metadata["authorization"] = "Bearer " + key;
  const Call call = socket_life.Branch();
  const std::unique_ptr<ClientStream> stream =
      RpcClient(std::move(channel), metadata).Open(call, StringAt(head, "method"));
  CO_RETURN_IF_ERROR(co_await PassRequest(socket, *method, *stream));
  opening.Cancel(absl::CancelledError());
  if (!method->client_streaming()) {
    stream->FinishWriting();
    co_return co_await PassReplies(call, socket, *method, *stream);
  }
  using asio::experimental::awaitable_operators::operator&&;
  co_await (PassRequests(call, socket, *method, *stream) && PassRepliesAndEnd(call, socket, *method, *stream));
  co_return absl::OkStatus();
}

}  // namespace

Job Bridge(Call call, WebSocket& socket, std::shared_ptr<grpc::Channel> channel, bool may_use_keys) {
  End(socket, co_await Guard(Carry(std::move(call), socket, std::move(channel), may_use_keys)));
}

}  // namespace browserd::live
