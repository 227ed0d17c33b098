// Opening, testing and closing sessions.
#include "engine/commands/fallback.h"
#include "engine/commands/handlers.h"
#include "engine/commands/opening.h"
#include "engine/commands/states.h"

namespace browserd {
namespace {

Task<v1::HealthResult> Health(Scope& scope, const v1::Health& /*args*/) {
  v1::HealthResult result;
  if (Sources::ProbedFor(*scope.browser) == v1::ENGINE_CDP) {
    CO_ASSIGN_OR_RETURN(const Placement place,
                        co_await scope.sessions.sources().Open(scope.call, scope.owner, scope.browser, Purpose::kRead));
    result.set_version(place.lease->version());
  } else {
    CO_ASSIGN_OR_RETURN(*result.mutable_version(), co_await scope.sessions.Probe(scope.call, scope.owner.agent));
  }
  result.set_ok(true);
  result.set_capacity(scope.sessions.admission().capacity());
  result.set_free_capacity(scope.sessions.admission().free());
  co_return result;
}

Task<v1::SessionOpenResult> SessionOpen(Scope& scope, const v1::SessionOpen& args) {
  Session& session = scope.session();
  SessionLimits limits = session.limits();
  if (args.has_idle_timeout_seconds()) limits.idle = std::min<Duration>(limits.idle, args.idle_timeout_seconds() * 1s);
  if (args.has_max_session_minutes())
    limits.length = std::min<Duration>(limits.length, args.max_session_minutes() * 1min);
  session.SetLimits(limits);
  session.AlsoHold(args.confirm_actions());
  if (!args.state().empty()) CO_RETURN_IF_ERROR(co_await LoadSavedState(scope, args.state()));
  v1::SessionOpenResult result;
  if (!args.url().empty()) {
    CO_ASSIGN_OR_RETURN(const Url url, ClearUrl(scope, args.url()));
    CO_ASSIGN_OR_RETURN(*result.mutable_page(), co_await OpenPageOrFallBack(scope, url));
  }
  result.set_launched(scope.opened_session);
  result.set_reused(!scope.opened_session);
  result.set_session_id(session.id());
  result.set_session_key(session.spec().key);
  result.set_expires_at(scope.call.loop().Timestamp(session.ends_at()));
  result.set_idle_timeout_seconds(static_cast<int>(limits.idle / 1s));
  result.set_max_session_minutes(static_cast<int>(limits.length / 1min));
  co_return result;
}

Task<v1::CloseResult> Close(Scope& scope, const v1::Close& /*args*/) {
  const std::shared_ptr<Session> session = scope.lane.session();
  scope.lane.Close("closed");
  const absl::Status saved = co_await AwaitSaved(scope.call, session);
  if (!saved.ok()) co_return WithContext(saved, "the session is closed");
  v1::CloseResult result;
  result.set_closed(true);
  co_return result;
}

}  // namespace

void AddSessionCommands(Handlers& handlers) {
  handlers.Add(Health);
  handlers.Add(SessionOpen);
  handlers.Add(Close);
}

}  // namespace browserd
