// Clicking, hovering, dragging and scrolling.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include "engine/commands/clearance.h"
#include "engine/commands/element_actions.h"
#include "engine/commands/handlers.h"
#include "engine/commands/opening.h"
#include "policy/proto_json.h"

namespace browserd {
namespace {

using enum Input::Kind;

std::string ButtonOf(v1::MouseButton button) {
  return button == v1::MOUSE_BUTTON_UNSPECIFIED ? "left" : Spelling(button);
}

std::string_view FaultOfClick(const Json& outcome) {
  if (FlagAt(outcome, "unseen")) return "was not seen to get the click";
  if (FlagAt(outcome, "slipped")) return "moved or was replaced between press and release";
  return outcome.contains("unclicked") ? "was pressed, but got no click, since it was then hidden or covered" : "";
}

Task<Json> TryClick(Scope& scope, const Locator& locator, const ClickOptions& options) {
  Action action(scope, {kPointer, options.count == 2 ? "double-click" : "click"});
  CO_ASSIGN_OR_RETURN(Json aimed, co_await action.TryAimAt(locator, options.request));
  if (FlagAt(aimed, "done")) co_return aimed;
  CO_ASSIGN_OR_RETURN(const Json outcome, co_await SendClick(action, locator, options));
  if (outcome.is_object()) aimed.update(outcome);
  co_return aimed;
}

Task<v1::ClickResult> OpenLinkInNewTab(Scope& scope, const Locator& locator) {
  CO_ASSIGN_OR_RETURN(const Json link, co_await scope.Ask(locator, "linkOf"));
  CO_ASSIGN_OR_RETURN(const Url url, CheckUrl(scope, StringAt(link, "link")));
  CO_RETURN_IF_ERROR(Clear(scope, {kPointer, "open in a new tab"}, *locator.frame, link));
  CO_RETURN_IF_ERROR(co_await OpenTab(scope, scope.tab->window));
  CO_ASSIGN_OR_RETURN(const v1::NavigateResult page, co_await OpenPage(scope, url));
  v1::ClickResult result;
  result.set_clicked(true);
  result.set_url(page.url());
  co_return result;
}

Task<v1::ClickResult> ClickSelector(Scope& scope, const std::string& selector, const ClickOptions& options) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(selector));
  CO_RETURN_IF_ERROR(co_await ClickOn(scope, locator, options));
  v1::ClickResult result;
  result.set_clicked(true);
  if (scope.workspace().effects.has_dialog()) result.set_dialog_opened(true);
  co_return result;
}

Task<v1::ClickResult> Click(Scope& scope, const v1::Click& args) {
  if (!args.new_tab()) {
    co_return co_await ClickSelector(scope, args.selector(),
                                     {ButtonOf(args.button()), std::max(args.click_count(), 1)});
  }
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  co_return co_await OpenLinkInNewTab(scope, locator);
}

Task<v1::ClickResult> Dblclick(Scope& scope, const v1::Dblclick& args) {
  co_return co_await ClickSelector(scope, args.selector(), {.count = 2});
}

Task<v1::HoverResult> Hover(Scope& scope, const v1::Hover& args) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  CO_RETURN_IF_ERROR(co_await HoverOver(scope, locator));
  v1::HoverResult result;
  result.set_hovered(true);
  co_return result;
}

// Carries a pressed pointer to the target. Chromium hands a native drag over to us, and the rest is then ours to send.
Task<> Carry(Scope& scope, Action& action, const Locator& target) {
  constexpr int kMoves = 10;
  cdp::Channel& channel = scope.page().channel();
  Json native;
  const Subscription intercepting = channel.events().Subscribe([&](std::string_view method, const Json& params) {
    if (method == "Input.dragIntercepted") native = At(params, "data");
  });
  const auto send_drag = [&](std::string_view type, Point at) {
    return channel.Start("Input.dispatchDragEvent", {{"type", type}, {"x", at.x}, {"y", at.y}, {"data", native}});
  };
  absl::Cleanup let_go = [&] {
    if (!native.is_null()) send_drag("dragCancel", action.point());
    action.devices().Release("left");
  };
  // The drag must begin before any scrolling to the target moves the source away.
  const Point from = action.point();
  for (const double nudge : {3.0, 6.0})
    CO_RETURN_IF_ERROR(co_await action.Await(action.devices().Move({from.x + nudge, from.y})));
  Action drop(scope, {});
  CO_RETURN_IF_ERROR(co_await drop.AimAt(target, {{"purpose", "drop"}}));
  const Point to = drop.point();
  for (int move = 1; move <= kMoves && native.is_null(); ++move) {
    const double part = static_cast<double>(move) / kMoves;
    CO_RETURN_IF_ERROR(
        co_await action.Await(action.devices().Move({std::lerp(from.x, to.x, part), std::lerp(from.y, to.y, part)})));
  }
  if (native.is_null()) {
    std::move(let_go).Cancel();
    CO_RETURN_IF_ERROR(co_await action.Await(action.devices().Release("left")));
    CO_ASSIGN_OR_RETURN(const Json outcome, co_await drop.Finish());
    if (drop.frame() != action.frame()) co_return (co_await action.Finish()).status();
    if (!FlagAt(outcome, "unchanged")) co_return absl::OkStatus();
    co_return Error(code::kEngineError, "the pointer was dragged, but nothing on the page changed", "no_effect");
  }
  if (scope.for_model && HoldsSecret(scope, DumpJson(native)))
    co_return Error(code::kInvalid, "dragging could take a variable to another site; use fill", "variable_not_allowed");
  for (const char* type : {"dragEnter", "dragOver", "dragOver", "drop"})
    CO_RETURN_IF_ERROR(co_await action.Await(send_drag(type, to)));
  native = nullptr;
  CO_ASSIGN_OR_RETURN(const Json outcome, co_await drop.Finish());
  if (outcome.is_null() || FlagAt(outcome, "dropped")) co_return absl::OkStatus();
  co_return Error(code::kEngineError, absl::StrCat(StringAt(target.query, "shown"), " does not accept the drop"),
                  "drop_refused");
}

Task<v1::DragResult> Drag(Scope& scope, const v1::Drag& args) {
  CO_ASSIGN_OR_RETURN(const Locator source, scope.Locate(args.source()));
  CO_ASSIGN_OR_RETURN(const Locator target, scope.Locate(args.target()));
  // Some drop zones show only once a drag has begun, so for now it need only exist.
  CO_RETURN_IF_ERROR(co_await scope.Ask(target, "property", {{"what", "enabled"}}));
  Action action(scope, {kPointer, "drag"});
  CO_RETURN_IF_ERROR(co_await action.AimAt(source, {{"purpose", "drag"}}));
  cdp::Channel& channel = scope.page().channel();
  channel.Start("Input.setInterceptDrags", {{"enabled", true}});
  action.devices().Move(action.point());
  action.devices().Press("left");
  const absl::Status carried = co_await Carry(scope, action, target);
  channel.Start("Input.setInterceptDrags", {{"enabled", false}});
  CO_RETURN_IF_ERROR(carried);
  v1::DragResult result;
  result.set_dragged(true);
  result.set_source(args.source());
  result.set_target(args.target());
  co_return result;
}

Task<v1::MouseResult> Mouse(Scope& scope, const v1::Mouse& args) {
  const bool is_move = args.action() == v1::Mouse::ACTION_MOVE;
  const bool is_wheel = args.action() == v1::Mouse::ACTION_WHEEL;
  if (args.has_x() != args.has_y() || (is_move && !args.has_x())) co_return Invalid("x and y are needed together");
  if (is_wheel && args.dx() == 0 && args.dy() == 0) co_return Invalid("wheel needs dx or dy");
  const Point at = args.has_x() ? Point{args.x(), args.y()} : scope.tab->input.position();
  Action action(scope, {is_move    ? kHarmless
                        : is_wheel ? kScroll
                                   : kPointer,
                        absl::StrCat("mouse ", Spelling(args.action()), " on")});
  CO_RETURN_IF_ERROR(co_await action.AimBlindly(at));
  InputDevices& mouse = action.devices();
  cdp::Reply last = args.has_x() ? mouse.Move(at) : cdp::Reply();
  v1::MouseResult result;
  if (is_move) {
    result.set_moved(true);
  } else if (is_wheel) {
    last = mouse.Wheel(args.dx(), args.dy());
    result.set_scrolled(true);
  } else if (args.action() == v1::Mouse::ACTION_DOWN) {
    last = mouse.Press(ButtonOf(args.button()));
    result.set_pressed(true);
  } else {
    last = mouse.Release(ButtonOf(args.button()));
    result.set_released(true);
  }
  CO_RETURN_IF_ERROR(co_await action.Await(last));
  // The compositor scrolls, and the page learns of it with the frames that follow.
  for (int i = 0; is_wheel && i < 2; ++i) CO_RETURN_IF_ERROR(co_await action.frame()->AwaitDrawn(scope.call));
  CO_RETURN_IF_ERROR(co_await action.Finish());
  co_return result;
}

Task<v1::ScrollResult> Scroll(Scope& scope, const v1::Scroll& args) {
  Locator pane{scope.frame()};
  if (!args.selector().empty()) {
    CO_ASSIGN_OR_RETURN(pane, scope.Locate(args.selector()));
  }
  const bool back = args.direction() == v1::Scroll::DIRECTION_UP || args.direction() == v1::Scroll::DIRECTION_LEFT;
  const bool vertical = args.direction() == v1::Scroll::DIRECTION_UP || args.direction() == v1::Scroll::DIRECTION_DOWN;
  const int distance = (args.has_px() ? args.px() : 500) * (back ? -1 : 1);
  CO_RETURN_IF_ERROR(Clear(scope, {kScroll, "scroll " + Spelling(args.direction())}));
  const Json by = {{"dx", vertical ? 0 : distance}, {"dy", vertical ? distance : 0}};
  CO_ASSIGN_OR_RETURN(Json moved, co_await scope.Ask(pane, "scroll", by));
  while (FlagAt(moved, "inFrame")) {
    CO_ASSIGN_OR_RETURN(const std::string child, co_await FrameIdOf(scope.call, *pane.frame, "rememberedElement"));
    pane = {scope.page().frames().Find(child)};
    if (!pane.frame) co_return Error(code::kEngineError, "the frame to scroll has no document yet", "not_scrollable");
    CO_ASSIGN_OR_RETURN(moved, co_await scope.Ask(pane, "scroll", by));
  }
  // Scroll events and observers run with the next frame.
  if (FlagAt(moved, "moved")) CO_RETURN_IF_ERROR(co_await pane.frame->AwaitDrawn(scope.call));
  v1::ScrollResult result;
  result.set_scrolled(FlagAt(moved, "moved"));
  result.set_x(NumberAt(moved, "x"));
  result.set_y(NumberAt(moved, "y"));
  co_return result;
}

Task<v1::ScrollResult> Scrollintoview(Scope& scope, const v1::Scrollintoview& args) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  CO_RETURN_IF_ERROR(Clear(scope, {kScroll, "scroll to", args.selector()}));
  CO_RETURN_IF_ERROR(co_await scope.Ask(locator, "scrollIntoView"));
  CO_RETURN_IF_ERROR(co_await locator.frame->AwaitDrawn(scope.call));
  v1::ScrollResult result;
  result.set_scrolled(true);
  co_return result;
}

}  // namespace

Task<Json> SendClick(Action& action, const Locator& locator, const ClickOptions& options) {
  CO_RETURN_IF_ERROR(co_await action.Await(action.devices().Click(action.point(), options.button, options.count)));
  CO_ASSIGN_OR_RETURN(Json outcome, co_await action.Finish(options.report));
  const std::string& shown = StringAt(locator.query, "shown");
  // The page was kept from seeing this click, so it is the one case in which clicking again is safe.
  if (outcome.contains("missed")) {
    co_return Error(code::kEngineError,
                    absl::StrCat(StringAt(outcome, "missed"), " gets in the way of ", shown, " as the pointer arrives"),
                    "covered");
  }
  // A box that is as it was wanted needs no other proof.
  if (outcome.contains("checked") && At(outcome, "checked") == At(options.request, "checked")) co_return outcome;
  const std::string_view fault = FaultOfClick(outcome);
  if (fault.empty()) co_return outcome;
  co_return Error(code::kEngineError, absl::StrCat(shown, " ", fault, "; look at the page before trying again"),
                  "no_effect");
}

Task<Json> ClickOn(Scope& scope, const Locator& locator, const ClickOptions& options) {
  Downloads& downloads = scope.workspace().downloads;
  const int begun = downloads.begun();
  CO_ASSIGN_OR_RETURN(Json outcome,
                      co_await scope.Retry(locator.frame, [&] { return TryClick(scope, locator, options); }));
  // A download link starts no navigation to wait for.
  if (FlagAt(outcome, "isDownload")) {
    std::ignore = co_await scope.call.UntilOr(scope.call.now() + 1s, downloads.changed(),
                                              [&] { return downloads.begun() > begun; });
  }
  co_return outcome;
}

Task<> HoverOver(Scope& scope, const Locator& locator) {
  Action action(scope, {});
  CO_RETURN_IF_ERROR(co_await action.AimAt(locator, {{"purpose", "hover"}}));
  CO_RETURN_IF_ERROR(co_await action.Await(action.devices().Move(action.point())));
  co_return (co_await action.Finish()).status();
}

void AddPointerCommands(Handlers& handlers) {
  handlers.Add(Click);
  handlers.Add(Dblclick);
  handlers.Add(Hover);
  handlers.Add(Drag);
  handlers.Add(Mouse);
  handlers.Add(Scroll);
  handlers.Add(Scrollintoview);
}

}  // namespace browserd
