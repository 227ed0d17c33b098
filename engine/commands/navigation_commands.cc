// Opening URLs and moving through history.
#include "engine/commands/clearance.h"
#include "engine/commands/fallback.h"
#include "engine/commands/handlers.h"
#include "engine/commands/opening.h"
#include "engine/page/page_script.h"
#include "policy/browser_profile.h"

namespace browserd {
namespace {

using enum Input::Kind;

v1::UrlResult CurrentUrl(const Scope& scope) {
  v1::UrlResult result;
  result.set_url(scope.page().navigation().url());
  return result;
}

Task<v1::NavigateResult> Navigate(Scope& scope, const v1::Navigate& args) {
  for (const auto& [name, value] : args.headers()) CO_RETURN_IF_ERROR(CheckHeader(name, value));
  CO_ASSIGN_OR_RETURN(const Url url, ClearUrl(scope, args.url()));
  if (!args.headers().empty()) {
    Interceptor& interceptor = scope.workspace().interceptor;
    interceptor.NameOrigin(url.Origin()) = {args.headers().begin(), args.headers().end()};
    CO_RETURN_IF_ERROR(co_await scope.workspace().Configure(scope.call, interceptor.Setup()));
  }
  co_return co_await OpenPageOrFallBack(scope, url, args.wait_until());
}

// Sends a command that starts a navigation and says nothing of how that went.
Task<v1::UrlResult> Traverse(Scope& scope, std::string_view method, Json params) {
  const Navigation& navigation = scope.page().navigation();
  const int moves = navigation.moves();
  const std::string loader = navigation.latest().loader;
  Unfreeze(scope);
  CO_RETURN_IF_ERROR(co_await scope.page().channel().Send(scope.call, method, std::move(params)));
  const auto began = [&] { return navigation.moves() != moves || navigation.latest().loader != loader; };
  // An entry that only a child frame made, or a leave-page prompt that was dismissed, gives no event.
  CO_RETURN_IF_ERROR(co_await scope.page().Until(scope.call, began, scope.call.now() + 2s));
  CO_RETURN_IF_ERROR(co_await AwaitPage(scope, navigation.latest().url, v1::LOAD_STATE_LOAD));
  if (navigation.moves() == moves && scope.page().frames().all().size() == 1) {
    co_return Error(code::kEngineError, "the page stayed where it was", "no_effect");
  }
  co_return CurrentUrl(scope);
}

Task<v1::UrlResult> Go(Scope& scope, int step) {
  CO_RETURN_IF_ERROR(co_await scope.page().AwaitArrival(scope.call));
  CO_ASSIGN_OR_RETURN(const Json history,
                      co_await scope.page().channel().Send(scope.call, "Page.getNavigationHistory"));
  const Json& entries = At(history, "entries");
  const int index = IntAt(history, "currentIndex") + step;
  // The blank page that every tab starts on is not somewhere that the caller has been.
  if (index < 0 || index >= std::ssize(entries) || (index == 0 && StringAt(entries[0], "url") == "about:blank")) {
    co_return Error(code::kEngineError, step < 0 ? "there is no earlier page" : "there is no later page", "no_history");
  }
  CO_RETURN_IF_ERROR(
      Clear(scope, {kNavigation, step < 0 ? "go back to" : "go forward to", StringAt(entries[index], "url")}));
  co_return co_await Traverse(scope, "Page.navigateToHistoryEntry", {{"entryId", At(entries[index], "id")}});
}

Task<v1::UrlResult> Back(Scope& scope, const v1::Back& /*args*/) { return Go(scope, -1); }
Task<v1::UrlResult> Forward(Scope& scope, const v1::Forward& /*args*/) { return Go(scope, 1); }

Task<v1::UrlResult> Reload(Scope& scope, const v1::Reload& /*args*/) {
  const Navigation& navigation = scope.page().navigation();
  CO_RETURN_IF_ERROR(
      Clear(scope, {navigation.shown().posted ? kResubmission : kNavigation, "reload", navigation.url()}));
  co_return co_await Traverse(scope, "Page.reload", Json::object());
}

Task<v1::UrlResult> Pushstate(Scope& scope, const v1::Pushstate& args) {
  Frame& frame = scope.page().main_frame();
  CO_ASSIGN_OR_RETURN(const Json url, co_await frame.Run(scope.call, "sameOriginUrl", args.url()));
  CO_RETURN_IF_ERROR(Clear(scope, {kNavigation, "change the route to", AsString(url)}));
  const absl::Status pushed = co_await PushRoute(scope.call, frame, AsString(url));
  if (ReasonOf(pushed) != kNavigated) CO_RETURN_IF_ERROR(pushed);
  co_return CurrentUrl(scope);
}

}  // namespace

void AddNavigationCommands(Handlers& handlers) {
  handlers.Add(Navigate);
  handlers.Add(Back);
  handlers.Add(Forward);
  handlers.Add(Reload);
  handlers.Add(Pushstate);
}

}  // namespace browserd
