#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/browser/sources.h"
#include "engine/session/admission.h"
#include "engine/session/host_turns.h"
#include "engine/session/lane.h"
#include "engine/session/persistence.h"
#include "engine/store/leases.h"

namespace browserd {

// Opens sessions within the server's capacity, holds each until it closes, and finds them by their owner and key.
class SessionManager {
 public:
  SessionManager(Sources& sources, Vault& vault, Leases& leases, AdmissionLimits limits, int loads_per_host)
      : sources_(sources), vault_(vault), leases_(leases), admission_(limits), host_turns_(loads_per_host) {}

  Vault& vault() const { return vault_; }
  Persistence& persistence() { return persistence_; }

  // Both fail with `session_cap`, or as Sources::Open does, which is given a read's `origin`.
  Task<std::shared_ptr<Session>> Open(const Call& call, SessionSpec spec, std::string origin = "");
  Task<std::shared_ptr<Lease>> AddWindow(const Call& call, Session& session);

  std::shared_ptr<Lane> LaneFor(const Owner& owner, const std::string& key, Instant now);

  // Takes a key for this replica, unless another holds it.
  Task<Leases::Claim> Claim(const Call& call, const Owner& owner, const std::string& key);
  Task<std::optional<std::string>> HolderOf(const Call& call, const Owner& owner, const std::string& key);

  // Null unless it is open.
  std::shared_ptr<Session> Find(const std::string& id) const;
  std::vector<std::shared_ptr<Session>> All() const;
  // Whether a command or run of this owner's is still at work.
  bool IsBusyFor(const Owner& owner) const;

  // The version of a browser that has just answered.
  Task<std::string> Probe(const Call& call, const std::string& agent);

  void CloseAll(std::string_view cause, const absl::Status& why);

  Sources& sources() const { return sources_; }
  Admission& admission() { return admission_; }
  HostTurns& host_turns() { return host_turns_; }

 private:
  struct Entry {
    std::shared_ptr<Session> session;
    Subscription to_close;
    std::vector<Leases::Ticket> quota_places;
  };

  Task<std::vector<Leases::Ticket>> TakeQuotaPlaces(const Call& call, const SessionSpec& spec);

  Sources& sources_;
  Vault& vault_;
  Leases& leases_;
  Admission admission_;
  HostTurns host_turns_;
  Persistence persistence_;
  std::map<std::string, Entry> open_;
  std::map<std::pair<Owner, std::string>, std::shared_ptr<Lane>> lanes_;
  size_t sweep_at_ = 0;
};

}  // namespace browserd
