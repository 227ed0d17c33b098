#pragma once

#include <memory>
#include <string>

#include "engine/logs/journal.h"
#include "engine/session/holds.h"
#include "engine/session/workspace.h"
#include "policy/agents.h"
#include "policy/approval.h"
#include "policy/caller.h"
#include "policy/proto_json.h"
#include "policy/secrets.h"
#include "policy/walls.h"

namespace browserd {

class Logins;

// A limit on the sessions that are open at once, on all replicas together.
struct Quota {
  std::string name;
  int limit = 0;
  // Such as "this agent".
  std::string subject;
};

// What a session is opened with.
struct SessionSpec {
  Owner owner;
  // How its owner finds it again; for a read, only a label.
  std::string key;
  std::shared_ptr<const BrowserProfile> profile;
  Purpose purpose = Purpose::kCommands;
  // "read", "execute" or the name of a command.
  std::string opened_by = "read";
  // Where it is, once it has opened.
  v1::Engine engine = v1::ENGINE_NONE;
  std::vector<Quota> quotas;
  // Where its rows go, and what they say of its latest caller.
  Journal* journal = nullptr;
  std::string channel;
  std::string traceparent;
};

// Writes a log row, with anything that looks like a secret masked.
void NoteFor(const SessionSpec& spec, std::string_view kind, Json fields);

// Applies `rules` to a URL that a caller gave, and logs a refusal.
absl::StatusOr<Url> CheckUrlFor(const SessionSpec& spec, const EgressRules& rules, std::string_view text);

struct SessionLimits {
  Duration idle;
  Duration length;
};

// One owner's use of a browser, from an empty start until it is closed, crashes or reaches a limit.
class Session : public std::enable_shared_from_this<Session> {
 public:
  // Keeps the session from counting as idle.
  using Use = std::shared_ptr<void>;

  // Starts its clocks too.
  static std::shared_ptr<Session> Start(Loop& loop, SessionSpec spec);

  Session(Loop& loop, SessionSpec spec);

  // Puts a browser context under the session's rules and settings.
  Task<std::shared_ptr<Lease>> AddWindow(const Call& call, Admission::Slot slot, std::shared_ptr<Lease> lease);

  // Gives up every other window, and is on this one's engine from now on.
  void MoveTo(const Lease& window);

  // Fails once the session has moved to a service that its caller did not choose. `what` is like "a variable".
  absl::Status RefuseAfterFallback(std::string_view what) const;

  // Has the value masked from now on.
  absl::Status AddVariable(const std::string& name, const std::string& value);

  // A page can put typed text in its URL, so from now on log rows have URLs without their queries.
  void MarkTypedInto() { typed_into_ = true; }

  // Cancels the calls at work in it with `why`. Its contexts go when they have returned.
  void Close(std::string_view cause, const absl::Status& why);

  // Cancelled when the session closes.
  const Call& life() const { return life_; }
  [[nodiscard]] Use MarkInUse();

  const SessionLimits& limits() const { return limits_; }
  void SetLimits(SessionLimits limits);
  Instant opened_at() const { return opened_at_; }
  Instant ends_at() const;

  // Gives a person at least five minutes, whatever the limits, and says until when.
  Instant AwaitPerson();
  bool awaits_person() const { return life_.now() < awaiting_person_until_; }
  // Ends that grace, unless something is still held.
  void StopAwaitingPerson();

  const std::string& id() const { return id_; }
  const SessionSpec& spec() const { return spec_; }
  const BrowserProfile& profile() const { return *spec_.profile; }
  const EgressRules& egress() const { return egress_; }
  Secrets& secrets() { return secrets_; }
  Workspace& workspace() { return workspace_; }
  Holds& holds() { return holds_; }
  Logins& logins() const { return *logins_; }

  // The kinds of action that need approval. They can only be added to.
  const Categories& held_categories() const { return held_categories_; }
  void AlsoHold(const google::protobuf::RepeatedField<int>& categories);

  // Narrows where the session may go, until it is called again with no bounds.
  Task<> Confine(const Call& call, const RunBounds& bounds);

  // Undoes that, unless an action is held: it must run within the bounds that it was asked for in.
  Job LiftBounds();

  // Gives the rows from now on to this caller.
  void Attribute(const Caller& caller);
  // Writes a log row about this session.
  void Note(std::string_view kind, Json fields) const;

 private:
  static Job EnforceLimits(Call life, std::weak_ptr<Session> weak, std::shared_ptr<Signal<>> changed);
  Instant CheckLimits();
  void OnPageEvent(const PageEvent& event);

  std::string id_;
  SessionSpec spec_;
  Call life_;
  SessionLimits limits_;
  std::shared_ptr<Signal<>> limits_changed_ = std::make_shared<Signal<>>();
  Instant opened_at_;
  Instant last_used_;
  Instant awaiting_person_until_;
  int uses_ = 0;
  int pages_visited_ = 0;
  int refusals_noted_ = 0;
  bool typed_into_ = false;
  Categories held_categories_;
  EgressRules egress_;
  Secrets secrets_;
  Holds holds_;
  Workspace workspace_;
  std::shared_ptr<Logins> logins_;
  Subscription to_page_events_;
};

// Fills in the wall fields that a read's result and a navigation's both have, and logs the wall.
template <typename Result>
void ReportWall(const Session& session, v1::Blocker wall, const std::string& url, Result& result) {
  if (wall == v1::BLOCKER_UNSPECIFIED) return;
  result.set_blocked(true);
  result.set_blocker(wall);
  result.set_blocker_guidance(GuidanceFor(wall));
  if (wall == v1::BLOCKER_LOGIN) result.set_login_required(true);
  session.Note("wall", {{"blocker", Spelling(wall)}, {"url", url}});
}

}  // namespace browserd
