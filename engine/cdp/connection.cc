#include "engine/cdp/connection.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "engine/cdp/overlong.h"
#include "policy/text.h"

namespace browserd::cdp {
namespace {

constexpr size_t kLargeMessageBytes = size_t{512} * 1024;

absl::Status Closed() { return Error(code::kEngineError, "the page was closed", kTargetClosed); }

absl::Status FailureOf(std::string_view method, const Json& error) {
  if (IntAt(error, "code") == kSessionNotFound) return Closed();
  if (IntAt(error, "code") == kMethodNotFound) {
    return Error(code::kUnsupported, absl::StrCat("this browser does not have ", method));
  }
  return Error(code::kEngineError, absl::StrCat(Shorten(StringAt(error, "message"), 500), " (", method, ")"), kRefused);
}

}  // namespace

Task<Json> Reply::Get(const Call& call) const {
  CO_RETURN_IF_ERROR(co_await call.Until(state_->arrived, [this] { return arrived(); }));
  co_return std::move(state_->result).value_or(Json());
}

Task<> AllOf(const Call& call, const std::vector<Reply>& replies) {
  for (const Reply& reply : replies) CO_RETURN_IF_ERROR(co_await reply.Get(call));
  co_return absl::OkStatus();
}

std::string BytesAt(const Json& answer, std::string_view key) {
  if (!FlagAt(answer, "base64Encoded")) return StringAt(answer, key);
  std::string bytes;
  absl::Base64Unescape(StringAt(answer, key), &bytes);
  return bytes;
}

Task<std::string> ReadStream(const Call& call, Channel& channel, const std::string& handle,
                             absl::FunctionRef<absl::Status(int64_t)> fits) {
  constexpr int kPartBytes = 1 << 20;
  const absl::Cleanup close = [&] { channel.Start("IO.close", {{"handle", handle}}); };
  std::string bytes;
  for (Json part; !FlagAt(part, "eof");) {
    CO_ASSIGN_OR_RETURN(part, co_await channel.Send(call, "IO.read", {{"handle", handle}, {"size", kPartBytes}}));
    bytes += BytesAt(part, "data");
    CO_RETURN_IF_ERROR(fits(std::ssize(bytes)));
  }
  co_return bytes;
}

Reply Channel::Start(std::string_view method, Json params) {
  Reply reply;
  if (!ended_.ok()) {
    reply.state_->result = ended_;
    return reply;
  }
  reply.state_->method = method;
  // Ids need only be unique within a session.
  pending_[++last_command_] = reply.state_;
  Json message = {{"id", last_command_}, {"method", method}, {"params", std::move(params)}};
  if (!id_.empty()) message["sessionId"] = id_;
  transport_->Send(DumpJson(message));
  return reply;
}

Task<Json> Channel::Send(const Call& call, std::string_view method, Json params) {
  // Nothing more reaches the page once its caller has given up.
  CO_RETURN_IF_ERROR(call.Check());
  const Reply reply = Start(method, std::move(params));
  co_return co_await reply.Get(call);
}

void Channel::Answer(Json message) {
  const auto entry = pending_.extract(IntAt(message, "id"));
  const auto state = entry ? entry.mapped().lock() : nullptr;
  if (!state) return;
  if (message.contains("error")) {
    state->result = FailureOf(state->method, message["error"]);
  } else {
    state->result = absl::StatusOr<Json>(std::in_place, std::move(message["result"]));
  }
  state->arrived.Emit();
}

void Channel::End(const absl::Status& why) {
  if (!ended_.ok()) return;
  ended_ = why;
  for (const auto& [id, waiting] : std::exchange(pending_, {})) {
    if (const auto state = waiting.lock()) {
      state->result = why;
      state->arrived.Emit();
    }
  }
  on_end_.Emit();
}

std::shared_ptr<Connection> Connection::Open(Loop& loop, std::shared_ptr<Transport> transport) {
  auto connection = std::make_shared<Connection>();
  connection->transport_ = std::move(transport);
  connection->browser_ = connection->Attach("");
  loop.Spawn(Listen(loop, connection));
  return connection;
}

std::shared_ptr<Channel> Connection::Attach(const std::string& session_id) {
  // A frame's session ends with its page's, without an event of its own.
  absl::erase_if(channels_, [](const auto& entry) { return entry.second.expired(); });
  auto channel = std::make_shared<Channel>(transport_, session_id);
  channels_[session_id] = channel;
  if (browser_ && !browser_->ended().ok()) channel->End(browser_->ended());
  return channel;
}

Job Connection::Listen(Loop& loop, std::shared_ptr<Connection> self) {
  absl::StatusOr<std::string> text;
  while ((text = co_await self->transport_->Receive()).ok()) {
    if (IsOverlong(*text)) continue;
    absl::StatusOr<Json> message;
    const auto parse = [&] { message = ParseJson(*std::move(text)); };
    if (text->size() > kLargeMessageBytes) {
      co_await loop.Offload(parse);
    } else {
      parse();
    }
    if (message.ok()) self->Route(*std::move(message));
  }
  self->Close();
  const absl::Status why =
      Error(code::kEngineError, absl::StrCat("the browser was lost: ", text.status().message()), kCrashed);
  for (const auto& [id, known] : std::exchange(self->channels_, {})) {
    if (const auto channel = known.lock()) channel->End(why);
  }
}

std::shared_ptr<Channel> Connection::Find(const std::string& session_id) const {
  const auto found = channels_.find(session_id);
  return found == channels_.end() ? nullptr : found->second.lock();
}

void Connection::Route(Json message) {
  const std::shared_ptr<Channel> channel = Find(StringAt(message, "sessionId"));
  if (!channel) return;
  if (message.contains("id")) {
    channel->Answer(std::move(message));
    return;
  }
  const std::string& method = StringAt(message, "method");
  const Json& params = At(message, "params");
  // Chromium never answers what was pending on a crashed or detached target.
  if (method == "Inspector.targetCrashed") {
    channel->End(Error(code::kEngineError, "the page crashed, or was ended for using too much memory", kCrashed));
  } else if (method == "Target.detachedFromTarget") {
    if (const auto detached = Find(StringAt(params, "sessionId"))) detached->End(Closed());
  }
  channel->events().Emit(method, params);
}

}  // namespace browserd::cdp
