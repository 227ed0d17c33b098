#include "server/mcp/exchange.h"

#include <absl/strings/str_cat.h>

#include <deque>

#include "server/mcp/approval.h"
#include "server/mcp/tool_call.h"

namespace browserd::mcp {
namespace {

constexpr Duration kHeartbeat = 10s;
constexpr size_t kMaxUnsentSteps = 100;

// A `tools/call` under way. The work runs beside the wait for it, so that only the wait writes to the client.
class Exchange {
 public:
  Exchange(const Call& call, Connection& connection, Peer& peer, const Json& request, const Tool& tool)
      : call_(call.Branch()),
        connection_(connection),
        peer_(peer),
        request_(request),
        tool_(tool),
        tool_call_(call_, connection, StringAt(request, "params", "_meta", "traceparent"),
                   [this](std::string step) { Queue(std::move(step)); }) {}

  asio::awaitable<Json> Result() {
    call_.loop().Spawn(Work());
    const Call unlimited(call_.loop());
    while (!result_ || !steps_.empty()) {
      std::ignore = co_await unlimited.UntilOr(unlimited.now() + kHeartbeat, changed_,
                                               [this] { return result_ || !steps_.empty(); });
      if (result_ && steps_.empty()) break;
      if (const absl::Status told = co_await Guard(Report()); !told.ok()) call_.Cancel(told);
    }
    co_return std::move(result_).value_or(Json());
  }

 private:
  void Queue(std::string step) {
    if (steps_.size() < kMaxUnsentSteps) steps_.push_back(std::move(step));
    changed_.Emit();
  }

  Task<> Report() {
    std::string message = "Still working";
    if (!steps_.empty()) {
      message = std::move(steps_.front());
      steps_.pop_front();
    }
    CO_RETURN_IF_ERROR(call_.Check());
    const Json& token = At(request_, "params", "_meta", "progressToken");
    if (!token.is_string() && !token.is_number()) co_return co_await peer_.KeepAlive();
    const Json params = {{"progressToken", token}, {"progress", ++reports_}, {"message", message}};
    co_return co_await peer_.Notify(Notification("notifications/progress", params));
  }

  Job Work() {
    absl::StatusOr<Json> result = co_await Guard(Perform());
    result_ = result.ok() ? *std::move(result) : ToolResult(result.status()).ToJson();
    changed_.Emit();
  }

  Task<Json> Perform() {
    const Json& params = At(request_, "params");
    // The client is back with its user's answer. The state needs no seal: it lets the key do nothing more than it can.
    if (IsStateless(request_) && params.contains("requestState")) {
      CO_ASSIGN_OR_RETURN(const Json hold, ParseShallowJson(StringAt(params, "requestState")));
      co_return co_await Resolve(hold, At(params, "inputResponses", "approval"));
    }
    ToolResult result = co_await tool_call_.Run(tool_, At(params, "arguments"));
    const std::optional<v1::PendingAction> held = result.held();
    if (!held) co_return result.ToJson();
    if (!CanAskUser(IsStateless(request_) ? CapabilitiesOf(request_) : connection_.client_capabilities)) {
      co_return StillHeld(std::move(result));
    }
    const Json hold = {{"sessionKey", tool_call_.session_key()}, {"id", held->confirmation_id()}};
    if (IsStateless(request_)) {
      co_return Json{{"resultType", "input_required"},
                     {"inputRequests", {{"approval", ApprovalQuestion(*held)}}},
                     {"requestState", DumpJson(hold)}};
    }
    const absl::StatusOr<Json> answer = co_await peer_.Ask(call_, ApprovalQuestion(*held));
    co_return answer.ok() ? co_await Resolve(hold, *answer) : StillHeld(std::move(result));
  }

  Task<Json> Resolve(const Json& hold, const Json& answer) {
    const std::optional<bool> approved = Verdict(answer);
    if (!approved) co_return StillHeld(ToolResult(Error(code::kConfirmationRequired, "")));
    const std::string& key = StringAt(hold, "sessionKey");
    ToolResult result = co_await tool_call_.Answer(key, StringAt(hold, "id"), *approved);
    // The model may know of this session from no other result.
    if (tool_.command == nullptr) {
      result.Say(absl::StrCat("The task is not finished. Call browser_execute with \"sessionKey\":", DumpJson(key),
                              " and no startUrl to go on."));
    } else if (key != connection_.options().session_key) {
      result.Say(absl::StrCat("The sessionKey is ", DumpJson(key), "."));
    }
    co_return result.ToJson();
  }

  static Json StillHeld(ToolResult result) {
    result.Say(
        "The action was not done: it waits for a person, and you cannot approve it. Ask the user to answer it in "
        "browserd's live view, then look at the page again.");
    return result.ToJson();
  }

  Call call_;
  Connection& connection_;
  Peer& peer_;
  const Json& request_;
  const Tool& tool_;
  ToolCall tool_call_;
  std::deque<std::string> steps_;
  int reports_ = 0;
  std::optional<Json> result_;
  Signal<> changed_;
};

}  // namespace

asio::awaitable<Json> CallTool(Call call, Connection& connection, Peer& peer, const Json& request, const Tool& tool) {
  Exchange exchange(call, connection, peer, request, tool);
  co_return co_await exchange.Result();
}

}  // namespace browserd::mcp
