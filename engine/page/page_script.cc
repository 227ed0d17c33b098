#include "engine/page/page_script.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "engine/page/js/route_script.h"
#include "engine/page/js/value_script.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr std::string_view kPageObjects = "browserd-page";

// The remote object that a protocol call gave.
Task<Json> ResultOf(const Call& call, Frame& frame, std::string_view method, Json params) {
  const auto channel = frame.channel();
  const int document = frame.document();
  params.update({{"objectGroup", kPageObjects}, {"awaitPromise", true}});
  absl::StatusOr<Json> reply = co_await channel->Send(call, method, std::move(params));
  if (!reply.ok()) co_return frame.Explain(reply.status(), document);
  if (const Json& thrown = At(*reply, "exceptionDetails"); !thrown.is_null()) {
    co_return Error(code::kEngineError, absl::StrCat("the script failed: ", DescribeException(thrown)), "script_error");
  }
  co_return std::move((*reply)["result"]);
}

Task<Json> Evaluate(const Call& call, Frame& frame, const std::string& expression, bool as_console) {
  // The console's mode allows a top-level await, and declaring the same name twice.
  Json params = {{"expression", expression},
                 {"replMode", as_console},
                 {"allowUnsafeEvalBlockedByCSP", true},
                 {"timeout", std::max<int64_t>(1, Millis(call.remaining()))}};
  if (frame.parent()) {
    if (frame.page_world().empty()) co_return Error(code::kEngineError, "the frame is still loading", kNavigated);
    params["uniqueContextId"] = frame.page_world();
  }
  co_return co_await ResultOf(call, frame, "Runtime.evaluate", std::move(params));
}

// Calls a bundle's entry with one argument, in the world of `object`.
Task<Json> CallBundle(const Call& call, Frame& frame, std::string_view bundle, const std::string& object,
                      Json argument) {
  const auto result = co_await ResultOf(call, frame, "Runtime.callFunctionOn",
                                        {{"objectId", object},
                                         {"functionDeclaration", absl::StrCat("a=>{const f=", bundle, ";return f(a)}")},
                                         {"arguments", Json::array({std::move(argument)})},
                                         {"returnByValue", true}});
  frame.channel()->Start("Runtime.releaseObjectGroup", {{"objectGroup", kPageObjects}});
  CO_RETURN_IF_ERROR(result);
  co_return At(*result, "value");
}

}  // namespace

Task<Json> EvaluateInPage(const Call& call, Frame& frame, const std::string& script) {
  absl::StatusOr<Json> result = co_await Evaluate(call, frame, script, true);
  if (result.status().message().contains("SyntaxError: Illegal return")) {
    result = co_await Evaluate(call, frame, absl::StrCat("(async()=>{", script, "\n})()"), false);
  }
  if (result.ok() && StringAt(*result, "type") == "function") {
    result = co_await ResultOf(
        call, frame, "Runtime.callFunctionOn",
        {{"objectId", At(*result, "objectId")}, {"functionDeclaration", "function(){return this()}"}});
  }
  CO_RETURN_IF_ERROR(result);
  const std::string& object = StringAt(*result, "objectId");
  if (!object.empty()) co_return co_await CallBundle(call, frame, ValueScript(), object, {{"objectId", object}});
  co_return StringAt(*result, "type") == "bigint" ? Json(absl::StripSuffix(StringAt(*result, "description"), "n"))
                                                  : At(*result, "value");
}

Task<std::string> PageDocumentOf(const Call& call, Frame& frame) {
  Json params = {{"expression", "document"}};
  if (frame.parent()) params["uniqueContextId"] = frame.page_world();
  const auto channel = frame.channel();
  const absl::StatusOr<Json> reply = co_await channel->Send(call, "Runtime.evaluate", std::move(params));
  if (ReasonOf(reply.status()) == cdp::kRefused) co_return "";
  CO_RETURN_IF_ERROR(reply);
  co_return StringAt(*reply, "result", "objectId");
}

Task<> PushRoute(const Call& call, Frame& frame, const std::string& url) {
  CO_ASSIGN_OR_RETURN(const Json window, co_await Evaluate(call, frame, "window", false));
  co_return (co_await CallBundle(call, frame, RouteScript(), StringAt(window, "objectId"), {{"value", url}})).status();
}

std::string DescribeRemote(const Json& object) {
  if (const Json& value = At(object, "value"); object.contains("value"))
    return value.is_string() ? AsString(value) : DumpJson(value);
  const bool is_array = StringAt(object, "subtype") == "array";
  if (object.contains("preview") && (is_array || StringAt(object, "className") == "Object")) {
    const std::string items =
        absl::StrJoin(At(object, "preview", "properties"), ", ", [&](std::string* out, const Json& item) {
          absl::StrAppend(out, is_array ? "" : StringAt(item, "name") + ": ", StringAt(item, "value"));
        });
    return absl::StrCat(is_array ? "[" : "{", items, FlagAt(object, "preview", "overflow") ? ", …" : "",
                        is_array ? "]" : "}");
  }
  return StringAt(object, object.contains("description") ? "description" : "type");
}

std::string DescribeException(const Json& details) {
  const std::string text =
      details.contains("exception") ? DescribeRemote(At(details, "exception")) : StringAt(details, "text");
  return Shorten(std::string_view(text).substr(0, text.find("\n    at ")), 1000);
}

}  // namespace browserd
