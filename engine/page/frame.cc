#include "engine/page/frame.h"

#include <absl/strings/str_cat.h>

#include "policy/text.h"

namespace browserd {
namespace {

constexpr std::string_view kObjectGroup = "browserd";

absl::Status ScriptFailure(const Json& details) {
  const std::string& description = StringAt(details, "exception", "description");
  return Error(code::kEngineError, absl::StrCat("the page could not be examined: ", Shorten(description, 300)));
}

}  // namespace

void Frame::ForgetDocument() {
  ++document_;
  library_.clear();
}

absl::Status Frame::Explain(const absl::Status& failure, int document) const {
  const bool gone = ReasonOf(failure) == cdp::kRefused &&
                    (failure.message().contains("context") || failure.message().contains("navigated") ||
                     failure.message().contains("No frame"));
  const bool swapped = ReasonOf(failure) == cdp::kTargetClosed && !parent_.expired();
  if (gone || swapped || (failure.ok() && document != document_)) {
    return Error(code::kEngineError, "the page went on to another document meanwhile", kNavigated);
  }
  return failure;
}

Task<> Frame::Prepare(const Call& call) {
  if (detached_) co_return Error(code::kEngineError, "the frame has been removed", "frame_detached");
  if (!library_.empty()) co_return absl::OkStatus();
  const int document = document_;
  const auto channel = channel_;
  const auto world =
      co_await channel->Send(call, "Page.createIsolatedWorld", {{"frameId", id_}, {"worldName", "browserd"}});
  CO_RETURN_IF_ERROR(Explain(world.status(), document));
  const int context = IntAt(*world, "executionContextId");
  const auto library =
      co_await channel->Send(call, "Runtime.evaluate", {{"expression", script_}, {"contextId", context}});
  CO_RETURN_IF_ERROR(Explain(library.status(), document));
  if (library->contains("exceptionDetails")) co_return ScriptFailure(At(*library, "exceptionDetails"));
  // Two callers may race here. The first library stays, because it may already hold refs.
  if (library_.empty()) {
    world_ = context;
    library_ = StringAt(*library, "result", "objectId");
  }
  co_return absl::OkStatus();
}

Task<Json> Frame::Invoke(const Call& call, std::string_view entry, Json arguments) {
  CO_RETURN_IF_ERROR(co_await Prepare(call));
  const int document = document_;
  const auto channel = channel_;
  absl::StatusOr<Json> reply =
      co_await channel->Send(call, "Runtime.callFunctionOn",
                             {{"objectId", library_},
                              {"functionDeclaration", absl::StrCat("function(...a){return this.", entry, "(...a)}")},
                              {"arguments", std::move(arguments)},
                              {"awaitPromise", true},
                              {"objectGroup", kObjectGroup}});
  if (!reply.ok()) {
    const absl::Status failure = Explain(reply.status(), document);
    if (ReasonOf(failure) == kNavigated && document == document_) ForgetDocument();
    co_return failure;
  }
  if (reply->contains("exceptionDetails")) co_return ScriptFailure(At(*reply, "exceptionDetails"));
  co_return std::move((*reply)["result"]);
}

Task<Json> Frame::Run(const Call& call, std::string_view function, Json argument, std::vector<std::string> objects) {
  Json arguments = Json::array({{{"value", function}}, {{"value", std::move(argument)}}});
  for (const std::string& object : objects) arguments.push_back({{"objectId", object}});
  CO_ASSIGN_OR_RETURN(const Json result, co_await Invoke(call, "forJson", std::move(arguments)));
  // One string crosses the protocol much faster than the same data as a remote value.
  CO_ASSIGN_OR_RETURN(Json outcome, ParseJson(StringAt(result, "value")));
  if (const Json& refusal = At(outcome, "refusal"); !refusal.is_null()) {
    const std::string& reason = StringAt(refusal, "reason");
    co_return Error(FlagAt(refusal, "invalid") ? code::kInvalid : code::kEngineError,
                    Shorten(StringAt(refusal, "message"), 2000), reason);
  }
  co_return std::move(outcome["value"]);
}

Task<std::string> Frame::RunForObject(const Call& call, std::string_view function, Json argument) {
  CO_ASSIGN_OR_RETURN(
      const Json result,
      co_await Invoke(call, "forObject", Json::array({{{"value", function}}, {{"value", std::move(argument)}}})));
  co_return StringAt(result, "objectId");
}

Task<std::vector<std::string>> Frame::ObjectsOf(const Call& call, const std::vector<int>& backend_node_ids) {
  CO_RETURN_IF_ERROR(co_await Prepare(call));
  std::vector<cdp::Reply> replies;
  replies.reserve(backend_node_ids.size());
  for (const int node : backend_node_ids) {
    replies.push_back(channel_->Start(
        "DOM.resolveNode", {{"backendNodeId", node}, {"executionContextId", world_}, {"objectGroup", kObjectGroup}}));
  }
  std::vector<std::string> objects;
  for (const cdp::Reply& reply : replies) {
    const Json resolved = (co_await reply.Get(call)).value_or(Json());
    if (const std::string& id = StringAt(resolved, "object", "objectId"); !id.empty()) objects.push_back(id);
  }
  CO_RETURN_IF_ERROR(call.Check());
  co_return objects;
}

void Frame::Tell(std::string_view function) {
  if (library_.empty()) return;
  channel_->Start("Runtime.callFunctionOn", {{"objectId", library_},
                                             {"functionDeclaration", "function(name){this.forJson(name)}"},
                                             {"arguments", Json::array({{{"value", function}}})}});
}

void Frame::ReleaseObjects() { channel_->Start("Runtime.releaseObjectGroup", {{"objectGroup", kObjectGroup}}); }

// The limit is kept here too, because no timer fires in a sandboxed document and no frame in a hidden one.
Task<> Frame::RunBriefly(const Call& call, std::string_view function, Duration limit) {
  const absl::Status outcome = (co_await Run(call.Within(limit), function, Millis(limit))).status();
  CO_RETURN_IF_ERROR(call.Check());
  co_return Is(outcome, code::kTimeout) || ReasonOf(outcome) == kNavigated ? absl::OkStatus() : outcome;
}

Task<> Frame::AwaitChange(const Call& call) {
  // A page that never stops changing must still get time to run between looks.
  CO_RETURN_IF_ERROR(co_await call.Sleep(4ms));
  co_return co_await RunBriefly(call, "nextChange", 50ms);
}

Task<> Frame::AwaitDrawn(const Call& call) { return RunBriefly(call, "nextFrame", 150ms); }

Task<> Frame::AwaitIdle(const Call& call) { return RunBriefly(call, "nextIdle", 300ms); }

}  // namespace browserd
