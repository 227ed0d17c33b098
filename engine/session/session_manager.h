#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/browser/sources.h"
#include "engine/session/admission.h"
#include "engine/session/lane.h"
#include "engine/session/persistence.h"

namespace browserd {

// Opens sessions within the server's capacity, holds each until it closes, and finds them by their owner and key.
class SessionManager {
 public:
  SessionManager(Sources& sources, AdmissionLimits limits) : sources_(sources), admission_(limits) {}

  // Before the first session opens.
  void UseVault(Vault& vault) { vault_ = &vault; }
  Vault& vault() const { return *vault_; }
  Persistence& persistence() { return persistence_; }

  // Both fail with `session_cap`, or as Sources::Open does.
  Task<std::shared_ptr<Session>> Open(const Call& call, SessionSpec spec);
  Task<std::shared_ptr<Lease>> AddWindow(const Call& call, Session& session);

  std::shared_ptr<Lane> LaneFor(const Owner& owner, const std::string& key, Instant now);

  // The version of a browser that has just answered.
  Task<std::string> Probe(const Call& call, const std::string& agent);

  void CloseAll(std::string_view cause, const absl::Status& why);

  Sources& sources() const { return sources_; }
  const Admission& admission() const { return admission_; }

 private:
  struct Entry {
    std::shared_ptr<Session> session;
    Subscription to_close;
  };

  Sources& sources_;
  Admission admission_;
  Vault* vault_ = nullptr;
  Persistence persistence_;
  std::map<std::string, Entry> open_;
  std::map<std::pair<Owner, std::string>, std::shared_ptr<Lane>> lanes_;
  size_t sweep_at_ = 0;
};

}  // namespace browserd
