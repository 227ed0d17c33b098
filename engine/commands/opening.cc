#include "engine/commands/opening.h"

#include "engine/commands/clearance.h"
#include "engine/page/content.h"
#include "engine/session/loading.h"
#include "policy/proto_json.h"

namespace browserd {

absl::StatusOr<Url> CheckUrl(Scope& scope, std::string_view text) {
  const EgressRules rules = scope.session().egress().NarrowedTo(scope.workspace().interceptor.fence);
  return CheckUrlFor(scope.session().spec(), rules, text);
}

absl::StatusOr<Url> ClearUrl(Scope& scope, std::string_view text) {
  ASSIGN_OR_RETURN(Url url, CheckUrl(scope, text));
  RETURN_IF_ERROR(Clear(scope, {Input::Kind::kNavigation, "open", url.text}));
  // Over MCP the caller is a model too, which a page could talk into taking the host's headers to it.
  if (!scope.for_model && scope.caller.channel != "mcp") scope.workspace().interceptor.NameOrigin(url.Origin());
  return url;
}

void Unfreeze(Scope& scope) {
  if (std::exchange(scope.tab->frozen, false)) scope.page().channel().Start("Runtime.terminateExecution");
}

Task<v1::NavigateResult> OpenPage(Scope& scope, const Url& url, v1::LoadState until) {
  CO_ASSIGN_OR_RETURN(const Admission::Slot turn,
                      co_await scope.sessions.host_turns().Take(scope.call, url.server.host, scope.owner.agent));
  Unfreeze(scope);
  if (const absl::Status opened = co_await OpenUrl(scope.call, scope.page(), scope.tab->window->route(), url.text);
      !opened.ok()) {
    // Otherwise every later command would wait behind it.
    if (scope.page().navigation().pending()) scope.page().channel().Start("Page.stopLoading");
    co_return opened;
  }
  co_return co_await AwaitPage(scope, url.text, until);
}

Task<v1::NavigateResult> AwaitPage(Scope& scope, const std::string& requested_url, v1::LoadState until) {
  const Navigation& navigation = scope.page().navigation();
  v1::NavigateResult result;
  std::optional<Instant> blank_until;
  while (until != v1::LOAD_STATE_NONE) {
    CO_RETURN_IF_ERROR(co_await AwaitLoad(scope.call, scope.page(), until, 5s));
    CO_RETURN_IF_ERROR(CheckArrival(navigation, scope.tab->window->route()));
    absl::StatusOr<Content> content =
        co_await ReadContent(scope.call, scope.page().main_frame(), "", v1::FORMAT_TEXT, 6000);
    if (ReasonOf(content.status()) == kNavigated || (content.ok() && navigation.pending())) continue;
    CO_RETURN_IF_ERROR(content);
    const auto wall = JudgePage(content->facts, requested_url, navigation.shown(), scope.tab->window->route());
    // An app may draw a moment after it has loaded, and is no wall for that.
    blank_until = blank_until.value_or(scope.call.now() + std::min<Duration>(1s, scope.call.remaining() / 2));
    if (wall.value_or(v1::BLOCKER_EMPTY) == v1::BLOCKER_EMPTY && IsWebUrl(navigation.url()) &&
        scope.call.now() < blank_until) {
      CO_RETURN_IF_ERROR(co_await scope.page().main_frame().AwaitChange(scope.call));
      continue;
    }
    CO_RETURN_IF_ERROR(wall);
    result.set_title(content->facts.title);
    ReportWall(scope.session(), *wall, navigation.url(), result);
    break;
  }
  result.set_url(navigation.url());
  if (navigation.shown().status != 0) result.set_status(navigation.shown().status);
  co_return result;
}

Task<> OpenTab(Scope& scope, std::shared_ptr<Lease> window) {
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Page> page, co_await window->context().NewPage(scope.call));
  // Its setup must be in force before it loads anything.
  CO_RETURN_IF_ERROR(co_await page->channel().Send(scope.call, "Runtime.getIsolateId"));
  scope.tab = scope.workspace().tabs.Of(*page);
  scope.workspace().tabs.Activate(scope.tab);
  co_return absl::OkStatus();
}

}  // namespace browserd
