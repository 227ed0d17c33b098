#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "engine/session/saved_logins.h"
#include "engine/session/session.h"

namespace browserd {

// Carries out `persist` for one session: starts its first window from what is stored, and merges what changes there
// back in, a moment after each change and when the session ends.
class Keeper : public std::enable_shared_from_this<Keeper> {
 public:
  Keeper(Session& session, SavedLogins saved);

  // Sets the cookies. An origin's storage follows when the session first goes there, so unused ones cost nothing.
  Task<> Restore(const Call& call);

  // Saves until the session has ended, and keeps its browser open for the last save.
  static Job Keep(std::shared_ptr<Keeper> self, std::shared_ptr<Session> session);

  // Something may have changed.
  void Touch();

  // Waits until everything up to now is stored.
  Task<> Flush(const Call& call);

  // For an origin whose storage has been replaced, and so must not be restored later.
  void NoteReplaced(const Lease& window, const std::string& origin);

  // The storage that the window would get if it went to these origins.
  std::map<std::string, Json> UnrestoredIn(const Lease& window) const;

  // Whether it may hold something that is not stored yet.
  bool is_behind() const {
    return !finished_ && (touches_ > covered_ || !outcome_.ok() || !session_.life().Check().ok());
  }

 private:
  bool Delay(const PageEvent& event, Interceptor::Resume resume);
  static Job RestoreOrigin(std::shared_ptr<Keeper> self, std::shared_ptr<Session> session, std::string origin);
  Job Checkpoint();
  Task<> Save();
  asio::awaitable<std::set<std::string>> ReadOrigins(const Call& call, std::set<std::string> origins,
                                                     LoginState& state);

  // Both are there until it has finished.
  Session& session_;
  Lease& window_;
  SavedLogins saved_;
  std::string generation_;
  // What the window held when it was last restored or saved.
  LoginState known_;
  std::map<std::string, Json> unrestored_;
  // By origin: the requests that wait for its storage.
  std::map<std::string, std::vector<std::function<void()>>> waiting_;
  // The origins that pages have been on since the last save began.
  std::set<std::string> visited_;
  // Those whose failure has been logged.
  std::set<std::string> unreadable_;
  // Counts of Touch(): so far, as a flush needs them stored, and as the latest save covers them.
  int64_t touches_ = 0;
  int64_t urgent_ = 0;
  int64_t covered_ = 0;
  absl::Status outcome_;
  bool finished_ = false;
  Signal<> changed_;
  Subscription to_pages_;
};

}  // namespace browserd
