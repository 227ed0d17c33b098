#include "engine/session/session_manager.h"

namespace browserd {

Task<std::shared_ptr<Session>> SessionManager::Open(const Call& call, SessionSpec spec) {
  CO_ASSIGN_OR_RETURN(Admission::Slot slot, co_await admission_.Enter(call, spec.owner.agent));
  CO_ASSIGN_OR_RETURN(std::unique_ptr<Lease> lease, co_await pool_.Acquire(call, spec.owner.agent, spec.purpose));
  const auto session = std::make_shared<Session>(call.loop(), std::move(spec), std::move(slot));
  // Forgotten a moment later, because whatever closes a session may be running inside it.
  open_[session->id()] = {session, session->life().OnCancel([this, &loop = call.loop(), id = session->id()] {
                            loop.Post([this, id] { open_.erase(id); });
                          })};
  if (const absl::Status begun = co_await session->Begin(call, std::move(lease)); !begun.ok()) {
    session->Close("error", begun);
    co_return begun;
  }
  co_return session;
}

void SessionManager::CloseAll(std::string_view cause, const absl::Status& why) {
  for (const auto& [id, entry] : open_) entry.session->Close(cause, why);
}

}  // namespace browserd
