#include "server/live_links.h"

#include <absl/strings/str_cat.h>

#include "server/fleet.h"
#include "server/gate.h"

namespace browserd {

absl::StatusOr<v1::CreateLiveUrlResponse> MakeLiveLink(const Rpc& rpc, const Session& session, bool control,
                                                       Duration life) {
  // The operator's key has no agent, and drives no browser.
  if (control && (!rpc.caller.may_approve || rpc.caller.agent.empty())) {
    return Error(code::kForbidden, "this caller may not approve, so its links can only be for watching");
  }
  if (session.spec().purpose != Purpose::kCommands)
    return Error(code::kUnsupported, "a read has no live view", "not_watchable");
  if (!session.profile().settings.live_preview()) {
    return Error(code::kUnsupported, "this browser cannot be watched (livePreview is false)", "not_watchable");
  }
  Caller holder = rpc.caller;
  holder.kind = Caller::kLink;
  holder.agent = session.spec().owner.agent;
  holder.user = session.spec().owner.user;
  holder.may_approve = control;
  holder.link_session = session.id();
  holder.link_replica = rpc.fleet.self();
  const Gate::Token token = rpc.gate.Mint(holder, life);
  v1::CreateLiveUrlResponse link;
  if (!rpc.public_url.empty()) link.set_url(absl::StrCat(rpc.public_url, "/live#", token.text));
  link.set_token(token.text);
  link.set_expires_at(token.expires_at);
  return link;
}

std::optional<std::string> LiveUrlOf(const Rpc& rpc, const RunPlace& place) {
  // A hosted service's link gives control.
  if (!place.hosted_url.empty()) return rpc.caller.may_approve ? std::optional(place.hosted_url) : std::nullopt;
  const std::shared_ptr<Session> session = rpc.engine.sessions().Find(place.session_id);
  if (!session || rpc.public_url.empty()) return std::nullopt;
  const auto link = MakeLiveLink(rpc, *session, rpc.caller.may_approve, kMaxSessionMinutes * 1min);
  return link.ok() ? std::optional(link->url()) : std::nullopt;
}

void SetLiveUrl(const Rpc& rpc, const Owner& owner, v1::ExecuteResponse& result) {
  RunPlace place{.hosted_url = result.live_url()};
  if (result.has_session_key()) {
    const auto session = rpc.engine.sessions().LaneFor(owner, result.session_key(), rpc.call.now())->session();
    if (session) place.session_id = session->id();
  }
  result.clear_live_url();
  if (std::optional<std::string> url = LiveUrlOf(rpc, place)) result.set_live_url(*std::move(url));
}

}  // namespace browserd
