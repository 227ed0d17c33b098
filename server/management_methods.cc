// The Management service.

#include "engine/logs/log_query.h"
#include "policy/redaction.h"
#include "policy/text.h"
#include "server/fleet.h"
#include "server/gate.h"

namespace browserd {

namespace {

Task<v1::CreateTokenResponse> CreateToken(Rpc& rpc, v1::CreateTokenRequest request) {
  if (request.may_approve() && !rpc.caller.may_approve)
    co_return Error(code::kForbidden, "this caller may not approve, so its tokens may not");
  Caller holder = rpc.caller;
  holder.user = request.user();
  holder.kind = request.desktop() ? Caller::kDesktop : Caller::kToken;
  holder.may_approve = request.may_approve();
  const int usual_seconds = request.desktop() ? 86'400 : 900;
  const Gate::Token token =
      rpc.gate.Mint(holder, (request.has_ttl_seconds() ? request.ttl_seconds() : usual_seconds) * 1s);
  v1::CreateTokenResponse response;
  response.set_token(token.text);
  response.set_expires_at(token.expires_at);
  co_return response;
}

Task<v1::NamedBrowser> PutBrowser(Rpc& rpc, v1::PutBrowserRequest request) {
  CO_ASSIGN_OR_RETURN(std::string agent, rpc.caller.AgentOf(request.agent()));
  co_return co_await rpc.engine.browsers().Put(rpc.call, std::move(agent), std::move(request));
}

Task<v1::ListBrowsersResponse> ListBrowsers(Rpc& rpc, v1::ListBrowsersRequest request) {
  CO_ASSIGN_OR_RETURN(std::string agent, rpc.caller.AgentOf(request.agent()));
  co_return co_await rpc.engine.browsers().List(rpc.call, std::move(agent));
}

Task<v1::Deleted> DeleteBrowser(Rpc& rpc, v1::DeleteBrowserRequest request) {
  CO_ASSIGN_OR_RETURN(std::string agent, rpc.caller.AgentOf(request.agent()));
  CO_ASSIGN_OR_RETURN(const bool deleted,
                      co_await rpc.engine.browsers().Delete(rpc.call, std::move(agent), request.name()));
  v1::Deleted response;
  response.set_deleted(deleted);
  co_return response;
}

// Holds a listing's filters to what the caller may see, and gives the agents that it covers.
absl::StatusOr<std::vector<std::string>> Confine(const Rpc& rpc, auto& request) {
  if (rpc.caller.agent.empty() && request.agent().empty())
    return std::vector<std::string>(std::from_range, rpc.engine.tenants().all() | std::views::keys);
  ASSIGN_OR_RETURN(const Owner owner, rpc.caller.OwnerOf(request.user(), request.agent()));
  if (rpc.caller.user) request.set_user(owner.user);
  return std::vector{owner.agent};
}

v1::SessionInfo Describe(Session& session) {
  const SessionSpec& spec = session.spec();
  v1::SessionInfo info;
  info.set_id(session.id());
  info.set_agent(spec.owner.agent);
  info.set_user(spec.owner.user);
  info.set_session_key(spec.key);
  info.set_browser(spec.profile->settings.name());
  info.set_engine(spec.engine);
  if (const auto tab = session.workspace().tabs.active()) {
    info.set_url(Shorten(RedactText(session.secrets().Redact(Shorten(tab->page->navigation().url(), 8000))), 300));
  }
  info.set_opened_at(session.life().loop().Timestamp(session.opened_at()));
  info.set_expires_at(session.life().loop().Timestamp(session.ends_at()));
  // A person who takes over unasked gets the same time.
  const bool has_asked = !session.holds().all().empty() || session.workspace().run_memory.interrupted;
  info.set_awaits_person(has_asked && session.awaits_person());
  info.set_watchable(spec.purpose == Purpose::kCommands && spec.profile->settings.live_preview());
  return info;
}

Task<v1::SessionList> ListSessions(Rpc& rpc, v1::ListSessionsRequest request) {
  CO_ASSIGN_OR_RETURN(const std::vector<std::string> agents, Confine(rpc, request));
  v1::SessionList list;
  for (const auto& session : rpc.engine.sessions().All()) {
    const Owner& owner = session->spec().owner;
    if (std::ranges::contains(agents, owner.agent) && (!request.has_user() || owner.user == request.user()))
      *list.add_sessions() = Describe(*session);
  }
  CO_RETURN_IF_ERROR(co_await rpc.fleet.AskOthers(rpc, request, list));
  std::ranges::stable_sort(*list.mutable_sessions(), {}, &v1::SessionInfo::opened_at);
  co_return list;
}

Task<v1::SessionList> CloseSession(Rpc& rpc, v1::CloseSessionRequest request) {
  v1::SessionList closed;
  if (const auto session = rpc.engine.sessions().Find(request.id());
      session && rpc.caller.Sees(session->spec().owner)) {
    *closed.add_sessions() = Describe(*session);
    session->Close("closed_by_id",
                   Error(code::kSessionLost, "the session was closed from outside; open the page again", "closed"));
    co_return closed;
  }
  CO_RETURN_IF_ERROR(co_await rpc.fleet.AskOthers(rpc, request, closed));
  if (closed.sessions().empty())
    co_return Error(code::kNoSuchThing, "no open session has the id " + Quote(request.id()));
  co_return closed;
}

Task<> ListLogs(Rpc& rpc) {
  v1::ListLogsRequest request;
  CO_RETURN_IF_ERROR(co_await ReadRequest(rpc, request));
  CO_RETURN_IF_ERROR(CheckFields(request));
  CO_ASSIGN_OR_RETURN(const std::vector<std::string> agents, Confine(rpc, request));
  CO_ASSIGN_OR_RETURN(LogQuery query, LogQuery::From(rpc.engine.journal(), agents, request));
  // The other replicas store their latest rows when they are asked for none.
  v1::ListLogsRequest none = request;
  none.set_limit(0);
  none.set_follow(false);
  if (rpc.hops == 0) co_await rpc.fleet.TellOthers(rpc, none);
  CO_ASSIGN_OR_RETURN(std::vector<Json> rows, co_await query.Latest(rpc.call));
  while (true) {
    for (Json& row : rows) CO_RETURN_IF_ERROR(co_await rpc.stream.Write(ToLogRow(std::move(row))));
    if (!request.follow()) co_return absl::OkStatus();
    if (rows.empty()) CO_RETURN_IF_ERROR(co_await rpc.call.Sleep(200ms));
    CO_ASSIGN_OR_RETURN(rows, co_await query.Newer(rpc.call));
  }
}

Task<v1::GetScreenshotResponse> GetScreenshot(Rpc& rpc, v1::GetScreenshotRequest request) {
  CO_ASSIGN_OR_RETURN(Owner owner, rpc.caller.OwnerOf(request.user(), request.agent()));
  CO_ASSIGN_OR_RETURN(std::optional<std::string> jpeg,
                      co_await rpc.engine.vault().Get(rpc.call, Drawer::kScreenshots, std::move(owner), request.id()));
  if (!jpeg) co_return Error(code::kNoSuchThing, "this user has no such screenshot; it may have expired");
  v1::GetScreenshotResponse response;
  response.set_data(*std::move(jpeg));
  co_return response;
}

// Each replica ends what it holds and stores its last rows; then the one that was called empties the store.
Task<v1::EraseUserResponse> EraseUser(Rpc& rpc, v1::EraseUserRequest request) {
  CO_ASSIGN_OR_RETURN(const Owner owner, rpc.caller.OwnerOf(request.user(), request.agent()));
  CO_RETURN_IF_ERROR(co_await rpc.gate.Withdraw(rpc.call, owner));
  SessionManager& sessions = rpc.engine.sessions();
  int closed = 0;
  const Call ending = rpc.call.Within(10s);
  for (bool busy = true; busy;) {
    busy = sessions.IsBusyFor(owner);
    for (const auto& session : sessions.All()) {
      if (session->spec().owner != owner) continue;
      session->Close("erased", Error(code::kSessionLost, "the user was erased", "erased"));
      ++closed;
      busy = true;
    }
    if (busy) CO_RETURN_IF_ERROR(co_await ending.Sleep(50ms));
  }
  v1::EraseUserResponse response;
  CO_RETURN_IF_ERROR(
      co_await rpc.fleet.AskOthers(rpc, request, response, [&] { closed += response.sessions_closed(); }));
  response.set_sessions_closed(closed);
  CO_RETURN_IF_ERROR(co_await rpc.engine.journal().Flush(rpc.call));
  if (rpc.hops > 0) co_return response;
  CO_RETURN_IF_ERROR(co_await rpc.engine.vault().EraseAll(rpc.call, owner));
  CO_RETURN_IF_ERROR(co_await rpc.engine.journal().Erase(rpc.call, owner));
  co_return response;
}

}  // namespace

void AddManagementMethods(Methods& methods) {
  constexpr Access kKeys{.keys = true, .operator_key = true};
  methods.AddUnary("Management/CreateToken", {.keys = true}, CreateToken);
  methods.AddUnary("Management/PutBrowser", kKeys, PutBrowser);
  methods.AddUnary("Management/ListBrowsers", kOwners, ListBrowsers);
  methods.AddUnary("Management/DeleteBrowser", kKeys, DeleteBrowser);
  methods.AddUnary("Management/ListSessions", kOwners, ListSessions);
  methods.AddUnary("Management/CloseSession", kOwners, CloseSession);
  methods.AddStream("Management/ListLogs", {.keys = true, .operator_key = true, .tokens = true, .endless = true},
                    ListLogs);
  methods.AddUnary("Management/GetScreenshot", kOwners, GetScreenshot);
  methods.AddUnary("Management/EraseUser", kKeys, EraseUser);
}

}  // namespace browserd
