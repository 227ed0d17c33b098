#pragma once

#include <map>
#include <memory>

#include "engine/session/session.h"

namespace browserd {

class Vault;

// The browsers with `persist`: starts each session from its owner's logins, and has them kept up to date.
class Persistence {
 public:
  // For a session that has its first window and has opened nothing. Does nothing for a browser without `persist`, or
  // on a desktop, which has the person's own logins.
  Task<> Resume(const Call& call, Vault& vault, std::shared_ptr<Session> session);

  // Waits for the last saves of the sessions that have ended.
  Job AwaitLastSaves(Loop& loop);

 private:
  // By owner and browser.
  std::multimap<std::pair<Owner, std::string>, std::weak_ptr<Session>> sessions_;
};

// Waits until a session's logins are stored, also if it has ended. Does nothing without `persist`.
Task<> AwaitSaved(const Call& call, std::shared_ptr<Session> session);

}  // namespace browserd
