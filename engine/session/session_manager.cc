#include "engine/session/session_manager.h"

namespace browserd {
namespace {

std::string NameOf(const Owner& owner, const std::string& key) {
  return absl::StrCat(key.size(), ":", key, TableName("key", owner));
}

}  // namespace

Task<std::vector<Leases::Ticket>> SessionManager::TakeQuotaPlaces(const Call& call, const SessionSpec& spec) {
  std::vector<Leases::Ticket> places;
  for (const Quota& quota : spec.quotas) {
    absl::StatusOr<Leases::Ticket> place = co_await leases_.TakeOneOf(call, quota.name, quota.limit);
    // Reads go on while the store is down, within their agent's share of this replica.
    if (spec.purpose == Purpose::kRead && Is(place.status(), code::kStoreUnavailable)) continue;
    CO_ASSIGN_OR_RETURN(places.emplace_back(), std::move(place));
    if (places.back()) continue;
    co_return RetryAfter(
        Error(code::kSessionCap, absl::StrCat(quota.subject, " may have ", quota.limit, " sessions open at once"),
              "quota"),
        1s);
  }
  co_return places;
}

Task<std::shared_ptr<Session>> SessionManager::Open(const Call& call, SessionSpec spec, std::string origin) {
  CO_ASSIGN_OR_RETURN(std::vector<Leases::Ticket> quota_places, co_await TakeQuotaPlaces(call, spec));
  CO_ASSIGN_OR_RETURN(Admission::Slot slot, co_await admission_.Enter(call, spec.owner.agent));
  // A read that carries a login needs the kind of Chromium that gives each site its own process.
  const Purpose purpose = spec.profile->settings.persist() ? Purpose::kCommands : spec.purpose;
  CO_ASSIGN_OR_RETURN(Placement place,
                      co_await sources_.Open(call, spec.owner, spec.profile, purpose, std::move(origin)));
  spec.profile = place.profile;
  spec.engine = place.lease->engine();
  const auto session = Session::Start(call.loop(), std::move(spec));
  if (!place.desktop_failure.ok()) {
    session->Note("fallback", {{"from", "desktop"}, {"to", "cloud"}, {"error", place.desktop_failure.message()}});
  }
  // Forgotten a moment later, because whatever closes a session may be running inside it.
  open_[session->id()] = {session, session->life().OnCancel([this, &loop = call.loop(), id = session->id()] {
                            open_[id].quota_places.clear();
                            loop.Post([this, id] { open_.erase(id); });
                          }),
                          std::move(quota_places)};
  absl::Status begun = (co_await session->AddWindow(call, std::move(slot), std::move(place.lease))).status();
  if (begun.ok()) begun = co_await persistence_.Resume(call, vault_, session);
  if (!begun.ok()) session->Close("error", begun);
  CO_RETURN_IF_ERROR(session->life().Check());
  co_return session;
}

Task<std::shared_ptr<Lease>> SessionManager::AddWindow(const Call& call, Session& session) {
  const SessionSpec& spec = session.spec();
  CO_ASSIGN_OR_RETURN(std::vector<Leases::Ticket> places, co_await TakeQuotaPlaces(call, spec));
  CO_ASSIGN_OR_RETURN(places.emplace_back(), co_await admission_.Enter(call, spec.owner.agent));
  Admission::Slot slot = std::make_shared<std::vector<Leases::Ticket>>(std::move(places));
  const std::shared_ptr<Lease> first = session.workspace().windows().front();
  CO_ASSIGN_OR_RETURN(std::shared_ptr<Lease> lease,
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

Task<Leases::Claim> SessionManager::Claim(const Call& call, const Owner& owner, const std::string& key) {
  return leases_.Own(call, "session", NameOf(owner, key));
}

Task<std::optional<std::string>> SessionManager::HolderOf(const Call& call, const Owner& owner,
                                                          const std::string& key) {
  return leases_.HolderOf(call, "session", NameOf(owner, key));
}

std::shared_ptr<Session> SessionManager::Find(const std::string& id) const {
  const auto found = open_.find(id);
  return found != open_.end() && found->second.session->life().Check().ok() ? found->second.session : nullptr;
}

std::vector<std::shared_ptr<Session>> SessionManager::All() const {
  std::vector<std::shared_ptr<Session>> all;
  for (const auto& [id, entry] : open_) {
    if (entry.session->life().Check().ok()) all.push_back(entry.session);
  }
  return all;
}

bool SessionManager::IsBusyFor(const Owner& owner) const {
  return std::ranges::any_of(lanes_,
                             [&](const auto& entry) { return entry.first.first == owner && entry.second->busy(); });
}

Task<std::string> SessionManager::Probe(const Call& call, const std::string& agent) {
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Lease> lease,
                      co_await sources_.pool().Acquire(call, agent, Purpose::kCommands));
  co_return lease->version();
}

void SessionManager::CloseAll(std::string_view cause, const absl::Status& why) {
  for (const auto& [id, entry] : open_) entry.session->Close(cause, why);
}

}  // namespace browserd
