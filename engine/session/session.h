#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/browser/lease.h"
#include "engine/page/dialogs.h"
#include "engine/session/admission.h"
#include "policy/agents.h"

namespace browserd {

// What a session is opened with.
struct SessionSpec {
  Owner owner;
  // How its owner finds it again; for a read, only a label.
  std::string key;
  std::shared_ptr<const BrowserProfile> profile;
  Purpose purpose = Purpose::kCommands;
};

// Writes a log row, with anything that looks like a secret masked.
void NoteFor(const SessionSpec& spec, std::string_view kind, Json fields);

// One owner's use of a browser context, from an empty start until it is closed or reaches a limit.
class Session : public std::enable_shared_from_this<Session> {
 public:
  // Keeps the session from counting as idle.
  using Use = std::shared_ptr<void>;

  Session(Loop& loop, SessionSpec spec, Admission::Slot slot);

  // Takes the context, applies the browser's settings and starts the clocks.
  Task<> Begin(const Call& call, std::unique_ptr<Lease> lease);

  // Cancels the calls at work in it with `why`. The context goes when they have returned.
  void Close(std::string_view cause, const absl::Status& why);

  // Cancelled when the session closes.
  const Call& life() const { return life_; }
  [[nodiscard]] Use MarkInUse();

  const std::string& id() const { return id_; }
  const SessionSpec& spec() const { return spec_; }
  const BrowserProfile& profile() const { return *spec_.profile; }
  Lease& lease() const { return *lease_; }

  // Writes a log row about this session.
  void Note(std::string_view kind, Json fields) const;

 private:
  static Job EnforceLimits(Call life, std::weak_ptr<Session> weak);
  Instant idle_deadline() const;
  void OnPageEvent(const PageEvent& event);

  std::string id_;
  SessionSpec spec_;
  Call life_;
  Instant opened_at_;
  Instant last_used_;
  int uses_ = 0;
  int pages_visited_ = 0;
  int refusals_noted_ = 0;
  Admission::Slot slot_;
  std::unique_ptr<Lease> lease_;
  Dialogs dialogs_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace browserd
