#include "engine/commands/fallback.h"

#include "engine/commands/handlers.h"
#include "engine/commands/opening.h"
#include "engine/page/content.h"
#include "engine/session/logins.h"
#include "policy/proto_json.h"
#include "policy/redaction.h"

namespace browserd {
namespace {

using Request = v1::CommandRequest;

// Left to report the page as the pool got it.
constexpr Duration kTimeKeptBack = 500ms;

bool LooksSecret(const std::string& url) { return RedactText(url) != url; }

// Any command that is not named here counts as private, so a new one is safe without a thought.
bool IsAnonymous(const Request& request) {
  switch (request.command_case()) {
    case Request::kNavigate:
      return request.navigate().headers().empty() && !LooksSecret(request.navigate().url());
    case Request::kSessionOpen:
      return !LooksSecret(request.session_open().url());
    case Request::kTab:
      return !LooksSecret(request.tab().url());
    case Request::kBack:
    case Request::kForward:
    case Request::kReload:
    case Request::kClick:
    case Request::kDblclick:
    case Request::kHover:
    case Request::kFocus:
    case Request::kScroll:
    case Request::kScrollintoview:
    case Request::kFrame:
      return true;
    default:
      return TraitsOf(request).read_only() && request.wait().fn().empty();
  }
}

bool MayFallBack(const Scope& scope) {
  Session& session = scope.session();
  const Workspace& workspace = scope.workspace();
  return workspace.may_fall_back && session.spec().engine == v1::ENGINE_CLOUD &&
         scope.sessions.sources().HasFallback(session.profile()) && session.egress().domain_lists.empty() &&
         !session.logins().held() && session.secrets().empty() && session.held_categories().empty() &&
         // Other tabs would be lost in the move.
         workspace.tabs.all().size() == 1;
}

bool CallsForFallback(v1::Blocker wall) {
  return wall == v1::BLOCKER_CAPTCHA || wall == v1::BLOCKER_BOT_CHECK || wall == v1::BLOCKER_EMPTY;
}

Task<v1::NavigateResult> OpenIn(Scope& scope, std::shared_ptr<Lease> window, const Url& url, v1::LoadState until) {
  // It takes over the slot of the window that it replaces.
  CO_RETURN_IF_ERROR(co_await scope.session().AddWindow(scope.call, nullptr, window));
  Workspace& workspace = scope.workspace();
  if (!window->usable()) co_return Error(code::kUnreachable, "the page was closed");
  scope.tab = workspace.tabs.Of(*window->context().pages().front());
  workspace.tabs.Activate(scope.tab);
  workspace.effects.SkipNewTabs(workspace.tabs);
  co_return co_await OpenPage(scope, url, until);
}

// If it fails, the session is where and as it was.
Task<v1::NavigateResult> Move(Scope& scope, const Url& url, v1::LoadState until) {
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Lease> window,
                      co_await scope.sessions.sources().OpenFallback(scope.call, scope.session().profile()));
  const std::shared_ptr<Tab> before = scope.tab;
  absl::StatusOr<v1::NavigateResult> result = co_await OpenIn(scope, window, url, until);
  if (result.ok()) {
    scope.session().MoveTo(*window);
  } else {
    scope.workspace().DropWindow(*window);
    scope.tab = before;
  }
  co_return result;
}

// Gives the page on Browser-Use, or nothing if the session stays in the pool.
asio::awaitable<std::optional<v1::NavigateResult>> FallBack(Scope& scope, const Url& url, v1::Blocker wall,
                                                            v1::LoadState until) {
  if (!CallsForFallback(wall) || !MayFallBack(scope) || LooksSecret(url.text)) co_return std::nullopt;
  if (!co_await scope.sessions.sources().FallbackReaches(url.server)) co_return std::nullopt;
  scope.workspace().may_fall_back = false;
  const Call whole = std::exchange(scope.call, scope.call.Before(scope.call.deadline() - kTimeKeptBack));
  absl::StatusOr<v1::NavigateResult> moved = co_await Move(scope, url, until);
  scope.call = whole;
  Json row = {
      {"from", "cloud"}, {"to", "browser-use"}, {"blocker", Spelling(wall)}, {"url", url.text}, {"ok", moved.ok()}};
  if (!moved.ok()) row.update({{"code", CodeOf(moved.status())}, {"error", moved.status().message()}});
  scope.session().Note("fallback", std::move(row));
  if (!moved.ok()) co_return std::nullopt;
  co_return *std::move(moved);
}

}  // namespace

void GuardPrivacy(Scope& scope) {
  // The first test spares every command the second on a server with no fallback.
  if (scope.open_session && scope.sessions.sources().HasFallback(scope.session().profile()) &&
      !IsAnonymous(*scope.request)) {
    scope.workspace().may_fall_back = false;
  }
}

Task<v1::NavigateResult> OpenPageOrFallBack(Scope& scope, const Url& url, v1::LoadState until) {
  CO_ASSIGN_OR_RETURN(const v1::NavigateResult result, co_await OpenPage(scope, url, until));
  co_return (co_await FallBack(scope, url, result.blocker(), until)).value_or(result);
}

Task<> FallBackIfWalled(Scope& scope) {
  if (!MayFallBack(scope)) co_return absl::OkStatus();
  const Navigation& navigation = scope.page().navigation();
  const absl::StatusOr<Url> url = ParsePageUrl(navigation.url());
  if (!url.ok() || navigation.pending() || navigation.shown().posted) co_return absl::OkStatus();
  absl::StatusOr<Content> content =
      co_await ReadContent(scope.call, scope.page().main_frame(), "", v1::FORMAT_TEXT, 6000);
  if (!content.ok()) co_return scope.call.Check();
  content->facts.requested_url = url->text;
  content->facts.status = navigation.shown().status;
  const v1::Blocker wall = FindWall(content->facts);
  // An app may draw a moment after it has loaded, or once its data has come.
  const bool may_yet_draw =
      scope.call.now() < navigation.loaded_at().value_or(scope.call.now()) + 1s || scope.page().traffic().awaits_data();
  if (wall != v1::BLOCKER_EMPTY || !may_yet_draw) co_await FallBack(scope, *url, wall, v1::LOAD_STATE_LOAD);
  co_return absl::OkStatus();
}

}  // namespace browserd
