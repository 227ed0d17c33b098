// Focus, checkboxes, drop-downs, file inputs and dialogs.
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "engine/commands/element_actions.h"
#include "engine/commands/handlers.h"
#include "policy/media_types.h"

namespace browserd {
namespace {

using enum Input::Kind;

Task<v1::FocusResult> Focus(Scope& scope, const v1::Focus& args) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  CO_RETURN_IF_ERROR(co_await FocusOn(scope, locator));
  v1::FocusResult result;
  result.set_focused(true);
  co_return result;
}

Task<v1::CheckResult> Check(Scope& scope, const v1::Check& args) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  CO_RETURN_IF_ERROR(co_await SetChecked(scope, locator, true));
  v1::CheckResult result;
  result.set_checked(true);
  co_return result;
}

Task<v1::UncheckResult> Uncheck(Scope& scope, const v1::Uncheck& args) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  CO_RETURN_IF_ERROR(co_await SetChecked(scope, locator, false));
  v1::UncheckResult result;
  result.set_unchecked(true);
  co_return result;
}

Task<v1::SelectResult> Select(Scope& scope, const v1::Select& args) {
  std::vector<std::string> options(args.values().begin(), args.values().end());
  if (args.has_value() && (options.empty() || !args.value().empty())) options.insert(options.begin(), args.value());
  if (options.empty()) co_return Invalid("value or values is required");
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  CO_ASSIGN_OR_RETURN(const std::vector<std::string> chosen, co_await Choose(scope, locator, options));
  v1::SelectResult result;
  result.mutable_selected()->Assign(chosen.begin(), chosen.end());
  co_return result;
}

// `input` is the file input's remote object, or nothing for the element that was aimed at.
Task<> GiveFiles(const Call& call, Frame& frame, const v1::Upload& args, const std::vector<std::string>& input) {
  constexpr size_t kPartBytes = size_t{2} << 20U;
  Json headers = Json::array();
  CO_RETURN_IF_ERROR(co_await frame.Run(call, "forgetFileParts"));
  for (const v1::File& file : args.files()) {
    for (size_t at = 0; at < file.data().size(); at += kPartBytes) {
      const std::string part = absl::Base64Escape(std::string_view(file.data()).substr(at, kPartBytes));
      CO_RETURN_IF_ERROR(co_await frame.Run(call, "receiveFilePart", {{"file", headers.size()}, {"base64", part}}));
    }
    headers.push_back({{"name", file.name()}, {"type", file.type().empty() ? MediaTypeOf(file.name()) : file.type()}});
  }
  co_return (co_await frame.Run(call, "giveFiles", std::move(headers), input)).status();
}

Task<> UploadThroughChooser(Scope& scope, Action& action, const Locator& locator, const v1::Upload& args) {
  Json chooser;
  Signal<> opened;
  const Subscription listening = scope.workspace().events().Subscribe([&](const PageEvent& event) {
    if (&event.page != &scope.page() || event.method != "Page.fileChooserOpened") return;
    chooser = event.params;
    opened.Emit();
  });
  CO_RETURN_IF_ERROR(co_await SendClick(action, locator, {}));
  CO_RETURN_IF_ERROR(co_await scope.call.UntilOr(scope.call.now() + 2s, opened, [&] { return !chooser.is_null(); }));
  const std::shared_ptr<Frame> frame = scope.page().frames().Find(StringAt(chooser, "frameId"));
  if (!frame || !chooser.contains("backendNodeId")) {
    co_return Error(
        code::kEngineError,
        absl::StrCat(StringAt(locator.query, "shown"), " is no file input, and clicking it opened no file chooser"),
        "no_file_input");
  }
  CO_ASSIGN_OR_RETURN(const std::vector<std::string> input,
                      co_await frame->ObjectsOf(scope.call, {IntAt(chooser, "backendNodeId")}));
  co_return co_await GiveFiles(scope.call, *frame, args, input);
}

Task<v1::UploadResult> Upload(Scope& scope, const v1::Upload& args) {
  std::vector<std::string> names;
  for (const v1::File& file : args.files()) {
    if (file.name().empty() || file.name().contains('/')) co_return Invalid("each file needs a name, without a folder");
    names.push_back(file.name());
  }
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  Action action(scope, {kUpload, "upload", absl::StrJoin(names, ", ")});
  CO_ASSIGN_OR_RETURN(const Json aimed, co_await action.AimAt(locator, {{"purpose", "upload"}}));
  if (FlagAt(aimed, "done")) {
    CO_RETURN_IF_ERROR(co_await GiveFiles(scope.call, *action.frame(), args, {}));
    CO_RETURN_IF_ERROR(co_await action.Finish());
  } else {
    CO_RETURN_IF_ERROR(co_await UploadThroughChooser(scope, action, locator, args));
  }
  v1::UploadResult result;
  result.set_uploaded(args.files_size());
  result.set_selector(args.selector());
  co_return result;
}

Task<v1::DialogResult> AnswerNextDialog(Scope& scope, const v1::DialogCommand& args) {
  scope.workspace().dialogs.SetNextAnswer({args.action() == v1::DialogCommand::ACTION_ACCEPT,
                                           args.has_prompt_text() ? std::optional(args.prompt_text()) : std::nullopt});
  co_return v1::DialogResult();
}

}  // namespace

Task<> FocusOn(Scope& scope, const Locator& locator) {
  Action action(scope, {});
  CO_RETURN_IF_ERROR(co_await action.AimAt(locator, {{"purpose", "focus"}}));
  co_return (co_await action.Finish()).status();
}

Task<> SetChecked(Scope& scope, const Locator& locator, bool checked) {
  CO_ASSIGN_OR_RETURN(
      Json outcome,
      co_await ClickOn(scope, locator, {.request = {{"purpose", "check"}, {"checked", checked}}, .report = "checked"}));
  // A box that is neither way goes through one state to reach the other.
  if (FlagAt(outcome, "wasMixed") && At(outcome, "checked") == !checked)
    co_return co_await SetChecked(scope, locator, checked);
  // Some pages ask their server before they show the new state.
  const Instant limit = scope.call.now() + std::min<Duration>(1s, scope.call.remaining() / 2);
  while (outcome.contains("checked") && At(outcome, "checked") != checked) {
    if (scope.call.now() >= limit) {
      co_return Error(code::kEngineError,
                      absl::StrCat(StringAt(locator.query, "shown"), " was clicked, but the page left it ",
                                   checked ? "unchecked" : "checked"),
                      "no_effect");
    }
    CO_RETURN_IF_ERROR(co_await locator.frame->AwaitChange(scope.call));
    outcome = (co_await locator.frame->Run(scope.call, "finish", {{"report", "checked"}})).value_or(Json());
  }
  co_return scope.call.Check().ok() || !outcome.is_null() ? absl::OkStatus() : scope.call.Check();
}

Task<std::vector<std::string>> Choose(Scope& scope, const Locator& locator, const std::vector<std::string>& options) {
  Action action(scope, {kChoice, "select", absl::StrJoin(options, ", ")});
  CO_ASSIGN_OR_RETURN(const Json aimed, co_await action.AimAt(locator, {{"purpose", "select"}, {"options", options}}));
  CO_ASSIGN_OR_RETURN(const Json outcome, co_await action.Finish("chosen"));
  if (outcome.contains("chosen") && At(outcome, "chosen") != At(aimed, "chosen")) {
    co_return Error(code::kEngineError,
                    absl::StrCat("the page changed the choice to ", DumpJson(At(outcome, "chosen"))), "value_mismatch");
  }
  co_return At(aimed, "chosen").get<std::vector<std::string>>();
}

void AddFormCommands(Handlers& handlers) {
  handlers.Add(Focus);
  handlers.Add(Check);
  handlers.Add(Uncheck);
  handlers.Add(Select);
  handlers.Add(Upload);
  handlers.Add(AnswerNextDialog);
}

}  // namespace browserd
