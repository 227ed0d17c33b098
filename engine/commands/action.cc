#include "engine/commands/action.h"

#include <absl/log/check.h>

#include "engine/commands/clearance.h"
#include "engine/page/content.h"

namespace browserd {
namespace {

bool IsGone(const absl::Status& status) {
  const std::string reason = ReasonOf(status);
  return reason == kNavigated || reason == cdp::kTargetClosed || reason == "frame_detached";
}

// No script can see another world's listeners, but the protocol can, given the page's own object for the node.
Task<bool> AnyListensForClicks(const Call& call, Frame& frame, std::string_view elements) {
  const auto channel = frame.channel();
  CO_ASSIGN_OR_RETURN(const std::vector<Json> nodes, co_await DescribeElements(call, frame, elements));
  bool listens = false;
  for (const Json& node : nodes) {
    const Json request = {{"backendNodeId", IntAt(node, "backendNodeId")}, {"objectGroup", "browserd"}};
    const Json resolved = (co_await channel->Send(call, "DOM.resolveNode", request)).value_or(Json());
    const Json object = Pick(At(resolved, "object"), {"objectId"});
    const Json found = (co_await channel->Send(call, "DOMDebugger.getEventListeners", object)).value_or(Json());
    for (const Json& listener : At(found, "listeners")) listens = listens || StringAt(listener, "type") == "click";
  }
  frame.ReleaseObjects();
  CO_RETURN_IF_ERROR(call.Check());
  co_return listens;
}

}  // namespace

Action::Action(Scope& scope, Input input)
    : scope_(scope),
      input_(std::move(input)),
      may_submit_(!scope.session().held_categories().contains(v1::CATEGORY_SUBMIT)) {
  using enum Input::Kind;
  if (input_.kind == kInsertion || input_.kind == kTyping || input_.kind == kKey) scope.session().MarkTypedInto();
}

Action::~Action() {
  if (watching_) frame_->Tell("stopWatch");
  if (watching_main_) scope_.page().main_frame().Tell("stopWatch");
}

bool Action::holds_actions() const {
  return !scope_.session().held_categories().empty() && input_.kind != Input::Kind::kHarmless;
}

InputDevices& Action::devices() const {
  CHECK(frame_ != nullptr);
  return scope_.tab->input;
}

Task<Json> Action::AimAt(const Locator& locator, Json request) {
  co_return co_await scope_.Retry(locator.frame, [&] { return TryAimAt(locator, request); });
}

Task<Json> Action::TryAimAt(const Locator& locator, Json request) {
  // Messages wait behind a pending navigation, and would then be for a document that has gone.
  CO_RETURN_IF_ERROR(co_await scope_.page().AwaitArrival(scope_.call));
  frame_ = locator.frame;
  watching_ = true;
  request["locator"] = locator.query;
  while (true) {
    request["stopSubmission"] = !may_submit_;
    if (holds_actions()) request["cleared"] = cleared_;
    CO_ASSIGN_OR_RETURN(Json aimed, co_await frame_->Run(scope_.call, "aim", request));
    if (!aimed.contains("subject")) {
      point_ = {NumberAt(aimed, "x"), NumberAt(aimed, "y")};
      if (frame_->parent() && aimed.contains("x")) CO_RETURN_IF_ERROR(co_await WatchOtherFrames(aimed));
      co_return aimed;
    }
    CO_ASSIGN_OR_RETURN(may_submit_, Clear(scope_, input_, *frame_, At(aimed, "subject")));
    cleared_ = StringAt(aimed, "subject", "fingerprint");
  }
}

Task<> Action::WatchOtherFrames(const Json& aimed) {
  const Call& call = scope_.call;
  CO_ASSIGN_OR_RETURN(const Placed placed, co_await PlaceInTab(call, frame_, point_, true));
  point_ = placed.point;
  if (input_.kind != Input::Kind::kPointer) co_return absl::OkStatus();
  Frame& main = scope_.page().main_frame();
  if (frame_->channel() != main.channel() && (placed.scrolled || FlagAt(aimed, "scrolled"))) {
    // Chromium routes input between processes by the last frame that was drawn.
    for (int i = 0; i < 2; ++i) CO_RETURN_IF_ERROR(co_await main.AwaitDrawn(call));
    CO_ASSIGN_OR_RETURN(const Placed again,
                        co_await PlaceInTab(call, frame_, {NumberAt(aimed, "x"), NumberAt(aimed, "y")}, true));
    point_ = again.point;
  }
  watching_main_ = true;
  co_return (co_await main.Run(call, "startWatch", {{"pointer", "elsewhere"}, {"stopSubmission", !may_submit_}}))
      .status();
}

Task<Json> Action::AimAtWhatever(std::optional<Point> point) {
  const Call& call = scope_.call;
  CO_RETURN_IF_ERROR(co_await scope_.page().AwaitArrival(call));
  point_ = point.value_or(Point());
  std::shared_ptr<Frame> frame = scope_.page().frames().main();
  Json argument = point ? Json{{"point", {{"x", point->x}, {"y", point->y}}}} : Json::object();
  Json landing;
  while (true) {
    CO_ASSIGN_OR_RETURN(landing, co_await RunThroughClosedRoots(call, *frame, "landing", argument));
    if (!landing.contains("inFrame")) break;
    if (point) argument["point"] = At(landing, "inFrame");
    CO_ASSIGN_OR_RETURN(const std::string child, co_await FrameIdOf(call, *frame, "rememberedElement"));
    frame = scope_.page().frames().Find(child);
    if (!frame)
      co_return Error(code::kEngineError, "the frame that the input would go to is still loading", kNavigated);
  }
  if (holds_actions()) {
    CO_ASSIGN_OR_RETURN(may_submit_, Clear(scope_, input_, *frame, At(landing, "subject")));
  }
  frame_ = frame;
  watching_ = !may_submit_;
  if (watching_) CO_RETURN_IF_ERROR(co_await frame_->Run(call, "startWatch", {{"stopSubmission", true}}));
  co_return std::move(landing["subject"]);
}

Task<> Action::AimBlindly(std::optional<Point> point) {
  if (holds_actions() || !may_submit_) co_return (co_await AimAtWhatever(point)).status();
  point_ = point.value_or(Point());
  frame_ = scope_.page().frames().main();
  CO_RETURN_IF_ERROR(co_await scope_.page().AwaitArrival(scope_.call));
  // The script must be there first, to hear of anything that the input copies.
  co_return co_await frame_->Prepare(scope_.call);
}

Task<> Action::Await(const cdp::Reply& reply) const {
  const absl::Status outcome = (co_await reply.Get(scope_.call)).status();
  if (Is(outcome, code::kTimeout)) co_return WithContext(outcome, "the input was sent, and may have had its effect");
  co_return IsGone(outcome) ? absl::OkStatus() : outcome;
}

Task<Json> Action::Finish(std::string_view report) {
  const Call& call = scope_.call;
  watching_ = false;
  absl::StatusOr<Json> outcome = co_await frame_->Run(call, "finish", {{"report", report}});
  if (IsGone(outcome.status()) || (Is(outcome.status(), code::kTimeout) && scope_.page().navigation().pending()))
    co_return Json();
  CO_RETURN_IF_ERROR(outcome);
  if (watching_main_ && FlagAt(*outcome, "unseen")) {
    watching_main_ = false;
    CO_ASSIGN_OR_RETURN(const Json outside, co_await scope_.page().main_frame().Run(call, "finish"));
    if (outside.contains("missed")) (*outcome)["missed"] = At(outside, "missed");
  }
  if (At(*outcome, "unclicked") == "if heard") {
    const absl::StatusOr<bool> listens = co_await AnyListensForClicks(call, *frame_, "unclickedElements");
    if (!IsGone(listens.status())) CO_RETURN_IF_ERROR(listens);
    if (!listens.value_or(false)) outcome->erase("unclicked");
  }
  if (outcome->contains("copied")) scope_.workspace().clipboard = StringAt(*outcome, "copied");
  if (FlagAt(*outcome, "stoppedSubmission")) {
    CO_ASSIGN_OR_RETURN(const Json form, co_await frame_->Run(call, "stoppedSubject"));
    co_return HoldSubmission(scope_, frame_, form);
  }
  co_return outcome;
}

}  // namespace browserd
