// Waiting, and callers' scripts.
#include <absl/strings/str_cat.h>

#include "engine/commands/clearance.h"
#include "engine/commands/handlers.h"
#include "engine/commands/looking.h"
#include "engine/page/page_script.h"
#include "engine/session/loading.h"
#include "policy/proto_json.h"
#include "policy/url_pattern.h"

namespace browserd {
namespace {

Task<> AwaitElement(Scope& scope, const v1::Wait& args) {
  const v1::Wait::State state = args.state() == v1::Wait::STATE_UNSPECIFIED ? v1::Wait::STATE_VISIBLE : args.state();
  const bool wants_absence = state == v1::Wait::STATE_HIDDEN || state == v1::Wait::STATE_DETACHED;
  const absl::StatusOr<Locator> locator = scope.Locate(args.selector());
  if (wants_absence && ReasonOf(locator.status()) == "stale_ref") co_return absl::OkStatus();
  CO_RETURN_IF_ERROR(locator);
  const absl::Status waited = (co_await scope.Ask(*locator, "requireState", {{"state", Spelling(state)}})).status();
  co_return ReasonOf(waited) == "not_found" ? Error(code::kTimeout, waited.message(), "not_found") : waited;
}

bool IsTruthy(const Json& value) {
  return value.is_string() ? !AsString(value).empty() : !(value.is_null() || value == false || value == 0);
}

Task<Json> AwaitTruth(Scope& scope, const std::string& expression) {
  CO_RETURN_IF_ERROR(ClearScript(scope, expression));
  while (true) {
    const std::shared_ptr<Frame> frame = scope.frame();
    absl::StatusOr<Json> value = co_await EvaluateInPage(scope.call, *frame, expression);
    if (value.ok() ? IsTruthy(*value) : ReasonOf(value.status()) != kNavigated) co_return value;
    CO_RETURN_IF_ERROR(co_await frame->AwaitChange(scope.call));
  }
}

Task<> AwaitKind(Scope& scope, const v1::Wait& args, v1::WaitResult& result) {
  const Navigation& navigation = scope.page().navigation();
  if (!args.selector().empty()) {
    result.set_selector(args.selector());
    co_return co_await AwaitElement(scope, args);
  }
  if (args.has_ms()) {
    result.set_ms(args.ms());
    co_return co_await scope.call.Sleep(args.ms() * 1ms);
  }
  if (!args.text().empty()) {
    result.set_text(args.text());
    co_return co_await AwaitText(scope, args.text());
  }
  if (!args.url().empty()) {
    CO_RETURN_IF_ERROR(
        co_await scope.page().Until(scope.call, [&] { return MatchesUrlPattern(args.url(), navigation.url()); }));
    result.set_url(navigation.url());
    co_return absl::OkStatus();
  }
  if (args.fn().empty()) {
    result.set_load(args.load());
    co_return co_await AwaitLoad(scope.call, scope.page(), args.load(),
                                 args.load() == v1::LOAD_STATE_LOAD ? Call::kForever : 5s);
  }
  CO_ASSIGN_OR_RETURN(const Json value, co_await AwaitTruth(scope, args.fn()));
  co_return FromJson(DumpJson(value).size() <= 50'000 ? value : Json(true), *result.mutable_result());
}

Task<v1::WaitResult> Wait(Scope& scope, const v1::Wait& args) {
  std::vector<const google::protobuf::FieldDescriptor*> given;
  v1::Wait::GetReflection()->ListFields(args, &given);
  std::erase_if(given, [](const auto* field) { return field->number() == v1::Wait::kStateFieldNumber; });
  if (given.size() != 1) co_return Invalid("wait takes one of selector, ms, text, url, load and fn");
  v1::WaitResult result;
  result.set_waited(given[0]->name());
  const absl::Status waited = co_await AwaitKind(scope, args, result);
  if (Is(waited, code::kTimeout) && ReasonOf(waited).empty()) {
    co_return WithMessage(waited, absl::StrCat("the time ran out waiting for ", result.waited(), "; the page is at ",
                                               Shorten(scope.page().navigation().url(), 300)));
  }
  CO_RETURN_IF_ERROR(waited);
  co_return result;
}

Task<v1::EvaluateResult> Evaluate(Scope& scope, const v1::Evaluate& args) {
  const size_t max_chars =
      args.has_max_chars() ? args.max_chars() : scope.session().profile().settings.max_result_chars();
  std::string& latest = scope.workspace().latest_script_result;
  v1::EvaluateResult result;
  result.set_origin(scope.frame()->origin());
  if (args.offset() == 0) {
    if (args.script().empty()) co_return Invalid("script is required");
    CO_RETURN_IF_ERROR(co_await scope.page().AwaitArrival(scope.call));
    CO_RETURN_IF_ERROR(ClearScript(scope, args.script()));
    const std::shared_ptr<Frame> frame = scope.frame();
    CO_ASSIGN_OR_RETURN(const Json value, co_await EvaluateInPage(scope.call, *frame, args.script()));
    latest = value.is_string() ? AsString(value) : DumpJson(value);
    // A list of small numbers is several times larger as a message than as JSON.
    if (CountChars(latest) <= max_chars && FromJson(value, *result.mutable_result()).ok() &&
        result.ByteSizeLong() < 3'900'000) {
      co_return result;
    }
  }
  result.mutable_result()->set_string_value(PartOf(latest, args.offset(), max_chars, result));
  co_return result;
}

}  // namespace

void AddWaitingCommands(Handlers& handlers) {
  handlers.Add(Wait);
  handlers.Add(Evaluate);
}

}  // namespace browserd
