#include "engine/session/session_manager.h"

namespace browserd {

Task<std::shared_ptr<Session>> SessionManager::Open(const Call& call, SessionSpec spec) {
  CO_ASSIGN_OR_RETURN(Admission::Slot slot, co_await admission_.Enter(call, spec.owner.agent));
  // A read that carries a login needs the kind of Chromium that gives each site its own process.
  const Purpose purpose = spec.profile->settings.persist() ? Purpose::kCommands : spec.purpose;
  CO_ASSIGN_OR_RETURN(Placement place, co_await sources_.Open(call, spec.owner, spec.profile, purpose));
  spec.profile = place.profile;
  spec.engine = place.lease->engine();
  const auto session = Session::Start(call.loop(), std::move(spec));
  if (!place.desktop_failure.ok()) {
    session->Note("fallback", {{"from", "desktop"}, {"to", "cloud"}, {"error", place.desktop_failure.message()}});
  }
  // Forgotten a moment later, because whatever closes a session may be running inside it.
  open_[session->id()] = {session, session->life().OnCancel([this, &loop = call.loop(), id = session->id()] {
                            loop.Post([this, id] { open_.erase(id); });
                          })};
  absl::Status begun = (co_await session->AddWindow(call, std::move(slot), std::move(place.lease))).status();
  if (begun.ok()) begun = co_await persistence_.Resume(call, *vault_, session);
  if (!begun.ok()) session->Close("error", begun);
  CO_RETURN_IF_ERROR(session->life().Check());
  co_return session;
}

Task<std::shared_ptr<Lease>> SessionManager::AddWindow(const Call& call, Session& session) {
  const SessionSpec& spec = session.spec();
  CO_ASSIGN_OR_RETURN(Admission::Slot slot, co_await admission_.Enter(call, spec.owner.agent));
  const std::shared_ptr<Lease> first = session.workspace().windows().front();
  CO_ASSIGN_OR_RETURN(std::unique_ptr<Lease> lease,
                      co_await sources_.OpenBeside(call, spec.owner, *spec.profile, *first));
  co_return co_await session.AddWindow(call, std::move(slot), std::move(lease));
}

std::shared_ptr<Lane> SessionManager::LaneFor(const Owner& owner, const std::string& key, Instant now) {
  if (lanes_.size() >= sweep_at_) {
    std::erase_if(lanes_,
                  [&](const auto& entry) { return entry.second.use_count() == 1 && entry.second->forgettable(now); });
    sweep_at_ = 2 * lanes_.size() + 100;
  }
  std::shared_ptr<Lane>& lane = lanes_[{owner, key}];
  if (!lane) lane = std::make_shared<Lane>();
  return lane;
}

Task<std::string> SessionManager::Probe(const Call& call, const std::string& agent) {
  CO_ASSIGN_OR_RETURN(const std::unique_ptr<Lease> lease,
                      co_await sources_.pool().Acquire(call, agent, Purpose::kCommands));
  co_return lease->version();
}

void SessionManager::CloseAll(std::string_view cause, const absl::Status& why) {
  for (const auto& [id, entry] : open_) entry.session->Close(cause, why);
}

}  // namespace browserd
