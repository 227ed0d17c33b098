#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/browser/pool.h"
#include "engine/session/admission.h"
#include "engine/session/session.h"

namespace browserd {

// Opens sessions within the server's capacity, and holds each until it closes.
class SessionManager {
 public:
  SessionManager(Pool& pool, AdmissionLimits limits) : pool_(pool), admission_(limits) {}

  // Fails with `session_cap`, or as Pool::Acquire does.
  Task<std::shared_ptr<Session>> Open(const Call& call, SessionSpec spec);

  void CloseAll(std::string_view cause, const absl::Status& why);

  const Admission& admission() const { return admission_; }

 private:
  struct Entry {
    std::shared_ptr<Session> session;
    Subscription to_close;
  };

  Pool& pool_;
  Admission admission_;
  std::map<std::string, Entry> open_;
};

}  // namespace browserd
