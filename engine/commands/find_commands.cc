// The commands that take their action as an argument, or leave it to a model.
#include <absl/strings/str_cat.h>

#include "engine/commands/assistant.h"
#include "engine/commands/element_actions.h"
#include "engine/commands/handlers.h"
#include "engine/page/content.h"
#include "policy/proto_json.h"
#include "policy/text.h"
#include "policy/variables.h"

namespace browserd {
namespace {

using enum v1::ElementAction;

Task<v1::ActionResult> ActOn(Scope& scope, const Locator& locator, v1::ElementAction action, const std::string* value) {
  const bool needs_value = std::ranges::contains(
      std::array{ELEMENT_ACTION_FILL, ELEMENT_ACTION_TYPE, ELEMENT_ACTION_SELECT, ELEMENT_ACTION_PRESS}, action);
  if (needs_value && value == nullptr) co_return Invalid(absl::StrCat("value is required to ", Spelling(action)));
  v1::ActionResult result;
  if (action == ELEMENT_ACTION_FILL) {
    CO_RETURN_IF_ERROR(co_await FillIn(scope, locator, *value));
    result.set_filled(true);
  } else if (action == ELEMENT_ACTION_TYPE) {
    v1::Type typing;
    typing.set_text(*value);
    CO_RETURN_IF_ERROR(co_await TypeInto(scope, locator, typing));
    result.set_typed(true);
  } else if (action == ELEMENT_ACTION_SELECT) {
    CO_ASSIGN_OR_RETURN(const std::vector<std::string> chosen, co_await Choose(scope, locator, {*value}));
    result.mutable_selected()->Assign(chosen.begin(), chosen.end());
  } else if (action == ELEMENT_ACTION_PRESS) {
    CO_RETURN_IF_ERROR(co_await PressKey(scope, &locator, *value));
    result.set_pressed(true);
  } else if (action == ELEMENT_ACTION_HOVER) {
    CO_RETURN_IF_ERROR(co_await HoverOver(scope, locator));
    result.set_hovered(true);
  } else if (action == ELEMENT_ACTION_FOCUS) {
    CO_RETURN_IF_ERROR(co_await FocusOn(scope, locator));
    result.set_focused(true);
  } else if (action == ELEMENT_ACTION_CHECK || action == ELEMENT_ACTION_UNCHECK) {
    CO_RETURN_IF_ERROR(co_await SetChecked(scope, locator, action == ELEMENT_ACTION_CHECK));
    action == ELEMENT_ACTION_CHECK ? result.set_checked(true) : result.set_unchecked(true);
  } else if (action == ELEMENT_ACTION_TEXT) {
    const auto read = [&] { return ReadText(scope.call, locator, 1'000'000, scope.page().frames()); };
    CO_ASSIGN_OR_RETURN(const Json text, co_await scope.Retry(locator.frame, read));
    result.set_text(AsString(text));
  } else {
    CO_RETURN_IF_ERROR(co_await ClickOn(scope, locator));
    result.set_clicked(true);
  }
  co_return result;
}

Task<v1::ActionResult> Find(Scope& scope, const v1::Find& args) {
  const bool by_place =
      args.by() == v1::Find::BY_FIRST || args.by() == v1::Find::BY_LAST || args.by() == v1::Find::BY_NTH;
  if (args.by() == v1::Find::BY_NTH && !args.has_index()) co_return Invalid("index is required for nth");
  Locator locator{scope.frame(),
                  {{"by", by_place ? "css" : Spelling(args.by())},
                   {"query", args.query()},
                   {"name", args.name()},
                   {"exact", args.exact()},
                   {"shown", absl::StrCat(Spelling(args.by()), " ", Quote(args.query()),
                                          args.name().empty() ? "" : " named " + Quote(args.name()))}}};
  if (by_place || args.has_index()) locator.query["index"] = args.by() == v1::Find::BY_LAST ? -1 : args.index();
  co_return co_await ActOn(scope, locator, args.action(), args.has_value() ? &args.value() : nullptr);
}

absl::StatusOr<Variables> VariablesOf(Scope& scope, const v1::Act& args) {
  Variables variables;
  for (const auto& [name, value] : args.variables()) {
    RETURN_IF_ERROR(scope.session().AddVariable(name, value));
    variables.Add(name, value, DomainList::SiteOf(scope.page().navigation().url()));
  }
  return variables;
}

Task<v1::ActResult> TakeStep(Scope& scope, v1::Act step, const Variables& variables) {
  // If it is held, this is what runs later, so the model is not asked again.
  v1::CommandRequest decided;
  v1::Act& act = *decided.mutable_act() = std::move(step);
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(act.ref()));
  if (variables.AreUsedIn(act.value())) {
    if (locator.ref == 0 || act.action() == ELEMENT_ACTION_PRESS)
      co_return Invalid("a variable can only be put in a field named by a ref");
    CO_ASSIGN_OR_RETURN(*act.mutable_value(), variables.FillIn(act.value(), locator.frame->origin()));
    act.clear_variables();
  }
  const v1::CommandRequest* const own_request = std::exchange(scope.request, &decided);
  absl::StatusOr<v1::ActionResult> done =
      co_await Guard(ActOn(scope, locator, act.action(), act.has_value() ? &act.value() : nullptr));
  scope.request = own_request;
  v1::ActResult result;
  CO_ASSIGN_OR_RETURN(*result.mutable_result(), std::move(done));
  scope.session().secrets().Redact(result);
  result.set_action(act.action() == ELEMENT_ACTION_UNSPECIFIED ? ELEMENT_ACTION_CLICK : act.action());
  result.set_target(act.ref());
  co_return result;
}

Task<v1::ActResult> Act(Scope& scope, const v1::Act& args) {
  if (args.ref().empty() == args.instruction().empty()) co_return Invalid("give ref or instruction, and not both");
  CO_ASSIGN_OR_RETURN(const Variables variables, VariablesOf(scope, args));
  if (!args.ref().empty()) co_return co_await TakeStep(scope, args, variables);
  CO_ASSIGN_OR_RETURN(const std::vector<v1::Act> steps, co_await scope.assistant.Plan(scope, args, variables.Names()));
  std::vector<v1::ActResult> done;
  for (const v1::Act& step : steps) {
    absl::StatusOr<v1::ActResult> taken = co_await TakeStep(scope, step, variables);
    if (!taken.ok() && steps.size() > 1) {
      co_return WithContext(taken.status(), absl::StrCat("stopped at step ", done.size() + 1, " of ", steps.size(),
                                                         ", with any before it done and any after it dropped"));
    }
    CO_ASSIGN_OR_RETURN(done.emplace_back(), std::move(taken));
  }
  v1::ActResult result = done.back();
  result.mutable_earlier()->Assign(done.begin(), done.end() - 1);
  co_return result;
}

Task<v1::ExtractResult> Extract(Scope& scope, const v1::Extract& args) { return scope.assistant.Extract(scope, args); }

Task<v1::ObserveResult> Observe(Scope& scope, const v1::Observe& args) { return scope.assistant.Observe(scope, args); }

}  // namespace

void AddFindCommands(Handlers& handlers) {
  handlers.Add(Find);
  handlers.Add(Act);
  handlers.Add(Extract);
  handlers.Add(Observe);
}

}  // namespace browserd
