#pragma once

#include <deque>
#include <memory>
#include <string>

#include "engine/base/call.h"

namespace browserd {

namespace v1 {
class Step;
}

class Camera;
class Lane;

// What a session shares with the people who watch it: how its runs are going, and who has its mouse and keyboard.
class Attendance {
 public:
  // Holds off commands for as long as the result is kept, which must not outlive the session. Fails with
  // reason `person_in_control` if someone has done so already.
  absl::StatusOr<Subscription> TakeOver();
  bool taken_over() const { return taken_over_; }
  int take_overs() const { return take_overs_; }

  // Kept while a command may act on the page. A person's input has to wait for that.
  [[nodiscard]] Subscription MarkActing();
  bool acting() const { return acting_ > 0; }

  void BeginRun();
  // `question` is what a person is asked to do, if anything.
  void EndRun(std::string question);
  void AddStep(const v1::Step& step);
  void AddCost(double usd);

  bool running() const { return running_; }
  const std::string& question() const { return question_; }
  double cost_usd() const { return cost_usd_; }
  // The latest, oldest first, and how many there have ever been.
  const std::deque<std::shared_ptr<const v1::Step>>& steps() const { return steps_; }
  size_t steps_taken() const { return steps_taken_; }

  Signal<>& changed() { return changed_; }

  // Where a person's approval takes its turn.
  std::weak_ptr<Lane> lane;
  // Alive while there is a Screencast.
  std::weak_ptr<Camera> camera;
  int viewers = 0;

 private:
  bool taken_over_ = false;
  int take_overs_ = 0;
  int acting_ = 0;
  bool running_ = false;
  std::string question_;
  double cost_usd_ = 0;
  std::deque<std::shared_ptr<const v1::Step>> steps_;
  size_t steps_taken_ = 0;
  Signal<> changed_;
};

inline constexpr std::string_view kPersonInControl = "person_in_control";

}  // namespace browserd
