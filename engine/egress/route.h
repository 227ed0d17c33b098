#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "policy/egress_rules.h"

namespace browserd {

// One browser context's way through the proxy: its password, its rules and its open connections. Thread-safe.
class Route {
 public:
  // Runs on the proxy's thread.
  using RefusalListener = std::function<void(const HostPort&, const absl::Status&)>;

  // An open connection's place on the route, given up when destroyed.
  using Ticket = std::shared_ptr<void>;

  explicit Route(std::string password) : password_(std::move(password)) {}

  const std::string& password() const { return password_; }

  // Nothing passes until rules are set. Open connections that the new rules refuse are cut.
  void SetRules(EgressRules rules);
  void OnRefusal(RefusalListener listener);

  // Cuts every connection and lets no more through.
  void Close();

  // Why the latest connection to `server` failed; OK if it did not. Chromium only learns that it failed.
  absl::Status FailureOf(const HostPort& server) const;

  int64_t bytes_received() const { return bytes_received_; }

  // The rest is the proxy's side.

  // Null when nothing may pass.
  std::shared_ptr<const EgressRules> rules() const;

  // Checks the host and counts the connection. `cut` may run on any thread. The route must outlive the ticket.
  absl::StatusOr<Ticket> Admit(const HostPort& server, std::function<void()> cut);

  void Record(const HostPort& server, const absl::Status& outcome);
  void CountReceived(int64_t bytes) { bytes_received_ += bytes; }

 private:
  struct Open {
    std::string host;
    std::function<void()> cut;
  };
  struct Failure {
    HostPort server;
    absl::Status why;
  };

  const std::string password_;
  std::atomic<int64_t> bytes_received_ = 0;
  mutable std::mutex mutex_;
  std::shared_ptr<const EgressRules> rules_;
  RefusalListener on_refusal_;
  std::list<Open> open_;
  std::deque<Failure> failures_;
};

}  // namespace browserd
