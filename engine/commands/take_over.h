#pragma once

#include <memory>
#include <set>

#include "browserd/v1/live.pb.h"
#include "engine/session/session.h"

namespace browserd {

// A person's hold on a session's mouse and keyboard. Runs and commands wait until it is destroyed.
class TakeOver {
 public:
  // Fails with reason `person_in_control`.
  static absl::StatusOr<std::unique_ptr<TakeOver>> Begin(std::shared_ptr<Session> session);

  TakeOver(std::shared_ptr<Session> session, Subscription claim);
  TakeOver(const TakeOver&) = delete;
  TakeOver& operator=(const TakeOver&) = delete;
  ~TakeOver();

  // Gives the input to the active tab, once no command is acting on it. No failure quotes what was typed.
  Task<> Pass(const Call& call, const v1::LiveInput& input);

 private:
  absl::StatusOr<cdp::Reply> Send(const v1::LiveInput& input);
  absl::StatusOr<cdp::Reply> Press(const std::string& chord);
  cdp::Reply Enter(const std::string& text);
  void Show(const std::shared_ptr<Tab>& tab);
  void FollowNewTab();
  void ReleaseButtons();

  std::shared_ptr<Session> session_;
  Subscription claim_;
  Instant began_;
  int tabs_opened_;
  // The person's own, so that keys and buttons that a command left down do not count.
  std::unique_ptr<InputDevices> devices_;
  std::weak_ptr<Tab> tab_;
  std::set<std::string> buttons_;
  std::optional<cdp::Reply> last_move_;
  Subscription to_tabs_;
};

// Waits until no person has the session. Running out of time has the reason `person_in_control`.
Task<> AwaitHandBack(const Call& call, Session& session);

}  // namespace browserd
