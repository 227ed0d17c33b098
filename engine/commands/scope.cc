#include "engine/commands/scope.h"

#include <absl/strings/str_cat.h>

#include "engine/page/content.h"

namespace browserd {
namespace {

// How long an obstacle is waited for; zero if it will not pass.
Duration PatienceFor(std::string_view reason) {
  static constexpr std::string_view kPassing[] = {"not_found", "hidden",    "disabled", "readonly",
                                                  "covered",   "offscreen", "moving",   kNavigated};
  if (std::ranges::contains(kPassing, reason)) return Call::kForever;
  // A view that is being replaced, or options that are being fetched, take only a moment.
  return reason == "ambiguous" || reason == "no_option" ? Duration(500ms) : Duration();
}

Task<> OpenClosedRootsIfAny(const Call& call, Frame& frame) {
  CO_ASSIGN_OR_RETURN(const Json suspects, co_await frame.Run(call, "suspectsClosedRoots"));
  if (FlagAt(suspects, "closedHosts")) CO_RETURN_IF_ERROR(co_await OpenClosedRoots(call, frame));
  co_return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Locator> Scope::Locate(std::string_view selector) const {
  Locator locator = Locator::Parse(selector);
  if (StringAt(locator.query, "query").empty()) return Invalid("selector is required");
  if (locator.ref == 0) {
    locator.frame = frame();
    return locator;
  }
  ASSIGN_OR_RETURN(locator.frame, workspace().refs.FrameOf(locator.ref));
  if (page().frames().Find(locator.frame->id()) != locator.frame) {
    return Error(code::kEngineError, absl::StrCat("@e", locator.ref, " is in another tab; switch to it first"),
                 "stale_ref");
  }
  return locator;
}

Task<Json> Scope::Retry(const std::shared_ptr<Frame>& in, const std::function<Task<Json>()>& attempt) const {
  const Instant began = call.now();
  for (absl::Status obstacle;;) {
    absl::StatusOr<Json> result = co_await attempt();
    const std::string reason = ReasonOf(result.status());
    if (Is(result.status(), code::kTimeout) && reason.empty() && !obstacle.ok()) co_return obstacle;
    // What was approved was there and ready, so there is nothing to wait long for.
    const Duration patience = std::min(PatienceFor(reason), approved ? Duration(1s) : Call::kForever);
    if (result.ok() || call.now() >= began + patience) co_return result;
    obstacle = result.status();
    if (reason == "not_found") std::ignore = co_await OpenClosedRootsIfAny(call, *in);
    const absl::Status waited = co_await in->AwaitChange(call);
    if (!waited.ok()) co_return Is(waited, code::kTimeout) && ReasonOf(waited).empty() ? obstacle : waited;
  }
}

Task<Json> Scope::Ask(const Locator& locator, std::string_view function, Json argument) const {
  if (argument.is_object() && !locator.query.is_null()) argument["locator"] = locator.query;
  co_return co_await Retry(locator.frame, [&] { return locator.frame->Run(call, function, argument); });
}

}  // namespace browserd
