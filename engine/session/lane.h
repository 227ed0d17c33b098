#pragma once

#include <list>
#include <memory>

#include "engine/session/session.h"

namespace browserd {

// For a caller that names no key.
std::string MakeUpSessionKey();
bool IsMadeUpKey(std::string_view key);

// The place that a session key names. It runs its callers one at a time in the order they came, and outlasts its
// session so that the next caller can be told what became of that.
class Lane : public std::enable_shared_from_this<Lane> {
 public:
  // A place in the line, given up when destroyed.
  class Turn {
   public:
    // `source` tells one stream's turns from another's.
    Turn(std::shared_ptr<Lane> lane, const Call& call, const void* source);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    // The caller's call, which also ends if a later turn cuts in.
    const Call& call() const { return call_; }

    Lane& lane() const { return *lane_; }

    // Gives the place up early.
    void Leave();

    Task<> Await();

    // Waits as long as the turns ahead are all this source's and each ends within `patience`, or `is_patient` holds.
    // Otherwise cancels them with `why`.
    Task<> AwaitOrCutIn(Duration patience, absl::FunctionRef<bool()> is_patient, const absl::Status& why);

   private:
    std::shared_ptr<Lane> lane_;
    Call call_;
    const void* source_;
    std::list<Turn*>::iterator place_;
    Signal<> reached_;
  };

  // Null if there is none, or it has closed.
  const std::shared_ptr<Session>& session() const { return session_; }
  // `claim` keeps the key at this replica, for as long as there is a session or its loss to report.
  void Hold(std::shared_ptr<Session> session, Subscription claim);
  // For a session that another replica held.
  void Lose(absl::Status why, Instant now, Subscription claim);
  // Lets the key open on another replica, if nothing here needs it any more. Gives whether it may.
  bool Vacate();

  // Closes the session, if there is one, as its owner wants: nothing is left to report.
  void Close(std::string_view cause);

  // Why the last session ended unasked, until another opens.
  const absl::Status& lost() const { return lost_; }
  // True the first time it is called for a loss.
  bool ReportLoss() { return !lost_.ok() && !std::exchange(loss_reported_, true); }

  bool busy() const { return !turns_.empty(); }
  bool forgettable(Instant now) const { return !busy() && !session_ && (lost_.ok() || now > lost_at_ + 60min); }

 private:
  std::shared_ptr<Session> session_;
  Subscription claim_;
  Subscription to_close_;
  absl::Status lost_;
  bool loss_reported_ = false;
  Instant lost_at_;
  std::list<Turn*> turns_;
};

}  // namespace browserd
