#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "engine/base/call.h"

namespace browserd {

struct AdmissionLimits {
  int max_sessions = 1;
  int max_queue = 256;
  Duration queue_timeout = 10s;
};

// Bounds the number of open sessions. When they are all taken, callers queue, and a freed slot goes to the agent that
// holds the fewest. It must outlive its slots.
class Admission {
 public:
  // Frees its place when destroyed.
  using Slot = std::shared_ptr<void>;

  explicit Admission(AdmissionLimits limits) : limits_(limits) {}

  // Fails with `session_cap` when the queue is full or the wait too long.
  Task<Slot> Enter(const Call& call, const std::string& agent);

  // With several agents, the last few sessions are only for those that hold less than an equal share.
  void ShareAmong(int agents) { agents_ = std::max(agents, 1); }

  int capacity() const { return limits_.max_sessions; }
  int free() const { return limits_.max_sessions - taken_; }
  int queued() const { return static_cast<int>(queue_.size()); }

 private:
  struct Waiter {
    std::string agent;
    Slot slot;
    bool displaced = false;
    Signal<> changed;
  };
  bool HasRoomFor(const std::string& agent);
  Slot Grant(const std::string& agent);
  void Release(const std::string& agent);
  bool MakeRoomFor(const std::string& agent);

  AdmissionLimits limits_;
  int agents_ = 1;
  int taken_ = 0;
  std::map<std::string, int> held_;
  std::list<std::shared_ptr<Waiter>> queue_;
};

}  // namespace browserd
