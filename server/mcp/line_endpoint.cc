#include "server/mcp/line_endpoint.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

namespace browserd::mcp {
namespace {

constexpr size_t kMaxCalls = 256;
// Enough for requests that were piped in, and not so long that a task outlives its host by much.
constexpr Duration kLastCallsPatience = 5s;

}  // namespace

void LineEndpoint::Receive(absl::StatusOr<std::string> line) {
  if (line.ok() && absl::StripAsciiWhitespace(*line).empty()) return;
  std::expected<Json, Json> message = ParseMessage(std::move(line));
  if (!message) return send_(message.error());
  const Json id = At(*message, "id");

  if (IsRequest(*message)) {
    if (calls_.contains(id))
      return send_(Failure(*message, Fault::kInvalidRequest, "a request with this id is under way"));
    if (calls_.size() == kMaxCalls) {
      return send_(
          Failure(*message, Fault::kRefused, absl::StrCat(kMaxCalls, " requests are under way; wait for one")));
    }
    life_.loop().Spawn(Serve(calls_.emplace(id, life_.Branch()).first->second, *std::move(message)));
  } else if (StringAt(*message, "method") == "notifications/cancelled") {
    const auto found = calls_.find(At(*message, "params", "requestId"));
    if (found != calls_.end()) found->second.Cancel(Cancellation());
  } else if (const auto asked = answers_.find(id); asked != answers_.end()) {
    asked->second = *std::move(message);
    changed_.Emit();
  }
}

Job LineEndpoint::Serve(Call call, Json request) {
  const absl::Cleanup leave = [&] {
    calls_.erase(At(request, "id"));
    changed_.Emit();
  };
  const Json response = co_await Respond(call, connection_, *this, request);
  if (call.Check().ok()) send_(response);
}

Job LineEndpoint::Finish() {
  const auto is_idle = [this] { return calls_.empty(); };
  while (!is_idle()) {
    const size_t left = calls_.size();
    if (!(co_await life_.Within(kLastCallsPatience).Until(changed_, [&] { return calls_.size() < left; })).ok()) break;
  }
  life_.Cancel(Cancellation());
  std::ignore = co_await Call(life_.loop()).Until(changed_, is_idle);
}

Task<> LineEndpoint::Notify(Json notification) {
  send_(notification);
  co_return absl::OkStatus();
}

Task<Json> LineEndpoint::Ask(Call call, Json request) {
  const Json id = absl::StrCat("browserd-", ++questions_);
  request.update({{"jsonrpc", "2.0"}, {"id", id}});
  const Json& answer = answers_[id];
  const absl::Cleanup forget = [&] { answers_.erase(id); };
  send_(request);
  const absl::Status waited = co_await call.Until(changed_, [&] { return !answer.is_null(); });
  if (waited.ok()) co_return At(answer, "result");
  send_(Notification("notifications/cancelled", {{"requestId", id}}));
  co_return waited;
}

}  // namespace browserd::mcp
