#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "engine/agent/driver.h"
#include "engine/agent/model_actions.h"
#include "engine/agent/replay.h"

namespace browserd {

// The steps of one task in a session that is open and within bounds: look, ask the model, act, and again.
class StepLoop {
 public:
  using StepListener = std::function<void(const v1::Step&)>;

  StepLoop(const RunSpec& spec, const Call& call, Session& session, Driver& driver, StepListener on_step);

  // Repeats a recording for as long as the pages are as they were.
  Task<> Replay(Recording recording);

  // Asks the model until the run ends. A failure is one of the browser, the model's API or a limit of time or cost.
  Task<v1::StopReason> Run();

  // Fills in the answer, history, cost and, for an ending that Run() gave, the error.
  void Report(v1::ExecuteResponse& response) const;

  bool on_wall() const { return view_.wall != v1::BLOCKER_UNSPECIFIED; }
  bool out_of_steps() const { return std::ssize(history_) >= spec_.max_steps; }
  bool out_of_money() const { return budget_.spent_usd >= budget_.limit_usd; }
  // What a person did is in no recording.
  bool was_helped() const { return was_helped_; }
  Recording TakeRecording() { return std::move(recording_); }

 private:
  // Waits while a person has the page, and gives whether one has had it since this was last asked.
  Task<bool> YieldToPerson();
  Task<> Look();
  Task<> Turn();
  Task<> TakeAll(const Decision& decision);
  // Gives whether to go on with the actions that were chosen along with it.
  Task<bool> Take(const v1::ModelAction& action, const std::string& intent, bool replayed);
  void Finish(const v1::ModelAction& action, const Decision& decision);
  void NoticeRepetition(const Decision& decision);
  void AddStep(const std::string& intent, const std::string& action, const absl::Status& outcome,
               std::string_view remark = "", bool replayed = false);
  void End(v1::StopReason reason, std::string error);

  const RunSpec& spec_;
  Call call_;
  Session& session_;
  RunMemory& memory_;
  Driver& driver_;
  StepListener on_step_;
  Variables variables_;
  Prompt prompt_;
  Budget budget_;
  Recording recording_;
  View view_;
  View view_before_;
  bool view_is_current_ = false;
  Outcome last_outcome_;
  std::vector<v1::Step> history_;
  std::map<size_t, int> tries_;
  int invalid_in_a_row_ = 0;
  int mismatches_ = 0;
  int take_overs_seen_ = session_.workspace().attendance.take_overs();
  bool was_helped_ = false;
  v1::StopReason ending_ = v1::STOP_REASON_UNSPECIFIED;
  std::string error_;
  std::optional<std::string> answer_;
  Json output_;
};

}  // namespace browserd
