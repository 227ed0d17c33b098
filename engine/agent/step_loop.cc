#include "engine/agent/step_loop.h"

#include <absl/hash/hash.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "engine/agent/turn_text.h"
#include "engine/commands/take_over.h"
#include "policy/text.h"

namespace browserd {
namespace {

using enum v1::StopReason;

constexpr int kMaxInvalidInARow = 3;
constexpr int kMaxMismatches = 3;
constexpr int kMaxTries = 3;
// Waiting for a slow job rightly changes nothing for a while.
constexpr int kMaxWaits = 10;
constexpr Duration kReplayPatience = 1500ms;

// What the model cannot do anything about.
bool EndsRun(const absl::Status& status) {
  return Is(status, code::kSessionLost) || Is(status, code::kConfirmationRequired) || Is(status, code::kShuttingDown);
}

}  // namespace

StepLoop::StepLoop(const RunSpec& spec, const Call& call, Session& session, Driver& driver, StepListener on_step)
    : spec_(spec),
      call_(call),
      session_(session),
      memory_(session.workspace().run_memory),
      driver_(driver),
      on_step_(std::move(on_step)),
      budget_{.limit_usd = spec.max_cost_usd},
      recording_(spec.secrets.Redact(spec.request.task())) {
  const RunBounds bounds = memory_.bounds.value_or(RunBounds());
  variables_ = spec.VariablesWithin(bounds.home);
  driver_.UseVariables(variables_);
  const Abilities abilities{.sees_images = spec.model->sees_images(), .has_logins = !driver.logins().empty()};
  prompt_ = {.instructions = RunInstructions(abilities),
             .stable_context = session.secrets().Redact(driver.logins() + TaskText(spec, bounds, variables_)),
             .schema = ReplySchema(abilities, spec.schema ? spec.schema->json : Json())};
}

Task<bool> StepLoop::YieldToPerson() {
  CO_RETURN_IF_ERROR(co_await AwaitHandBack(call_, session_));
  const Attendance& attendance = session_.workspace().attendance;
  if (std::exchange(take_overs_seen_, attendance.take_overs()) == attendance.take_overs()) co_return false;
  memory_.steps.emplace_back("- a person took the page over and handed it back, so it may have changed");
  was_helped_ = true;
  view_is_current_ = false;
  tries_.clear();
  co_return true;
}

Task<> StepLoop::Look() {
  if (view_is_current_) co_return absl::OkStatus();
  CO_ASSIGN_OR_RETURN(view_, co_await driver_.Observe());
  view_is_current_ = true;
  co_return absl::OkStatus();
}

Task<> StepLoop::Replay(Recording recording) {
  for (const RecordedStep& step : recording.steps()) {
    std::optional<v1::ModelAction> action;
    // The first run had a model's thinking time between its steps, which a page may rely on.
    for (const Instant limit = call_.now() + kReplayPatience; !out_of_steps(); view_is_current_ = false) {
      CO_RETURN_IF_ERROR(co_await Look());
      action = recording.Match(step, view_);
      if (action || call_.now() >= limit) break;
      CO_RETURN_IF_ERROR(co_await call_.Sleep(150ms));
    }
    CO_ASSIGN_OR_RETURN(const bool helped, co_await YieldToPerson());
    if (!action || helped) break;
    CO_RETURN_IF_ERROR(co_await Take(*action, step.intent, true));
    if (!history_.back().ok()) break;
  }
  co_return absl::OkStatus();
}

Task<v1::StopReason> StepLoop::Run() {
  while (ending_ == STOP_REASON_UNSPECIFIED && !out_of_steps()) CO_RETURN_IF_ERROR(co_await Turn());
  co_return ending_;
}

Task<> StepLoop::Turn() {
  CO_RETURN_IF_ERROR(co_await YieldToPerson());
  view_is_current_ = false;
  CO_RETURN_IF_ERROR(co_await Look());
  // A bot check often lets a browser through by itself.
  for (int waits = 0; history_.empty() && view_.wall == v1::BLOCKER_BOT_CHECK && waits < 10; ++waits) {
    CO_RETURN_IF_ERROR(co_await call_.Sleep(std::min<Duration>(500ms, call_.remaining() / 20)));
    CO_ASSIGN_OR_RETURN(view_, co_await driver_.Observe());
  }
  if (history_.empty() && on_wall()) co_return Error(code::kBotWall, GuidanceFor(view_.wall));

  const Outcome shown = std::exchange(last_outcome_, {});
  prompt_.turn =
      TurnText(memory_, view_, view_before_, shown.text, spec_.max_steps - static_cast<int>(history_.size()));
  prompt_.image_jpeg = shown.image;
  view_before_ = view_;
  const double spent_before = budget_.spent_usd;
  absl::StatusOr<ModelAnswer> asked = co_await spec_.model->Ask(call_, prompt_, budget_);
  session_.workspace().attendance.AddCost(budget_.spent_usd - spent_before);
  CO_ASSIGN_OR_RETURN(const ModelAnswer answer, std::move(asked));
  if (answer.ending == ModelAnswer::kRefused)
    co_return Error(code::kModelFailed, "the model refused: " + Shorten(answer.refusal, 500));
  const absl::StatusOr<Decision> decision = answer.ending == ModelAnswer::kCutOff
                                                ? Invalid("the reply was too long and was cut off")
                                                : ParseDecision(answer.text);
  if (!decision.ok()) {
    AddStep("", "invalid reply", decision.status());
    last_outcome_ = shown;
    if (++invalid_in_a_row_ == kMaxInvalidInARow)
      End(STOP_REASON_INVALID_ACTION, absl::StrCat("the model gave no valid action: ", decision.status().message()));
    co_return absl::OkStatus();
  }
  invalid_in_a_row_ = 0;
  // What was paid for past the cap is not acted on.
  if (budget_.spent_usd > budget_.limit_usd) co_return Error(code::kCostCap, "the cost cap was reached");
  if (!decision->notes.empty()) memory_.notes = decision->notes;
  CO_RETURN_IF_ERROR(co_await TakeAll(*decision));
  NoticeRepetition(*decision);
  co_return absl::OkStatus();
}

Task<> StepLoop::TakeAll(const Decision& decision) {
  for (const v1::ModelAction& action : decision.actions) {
    // What was chosen before a person had the page no longer applies.
    CO_ASSIGN_OR_RETURN(const bool helped, co_await YieldToPerson());
    if (helped || out_of_steps()) break;
    if (action.has_finish() || action.has_give_up() || action.has_ask_person()) {
      // An answer that was written before the actions beside it had run could not know how they went.
      if (&action == &decision.actions.front()) Finish(action, decision);
      break;
    }
    // A recording needs each action's page as it was just then.
    if (!spec_.request.no_replay()) CO_RETURN_IF_ERROR(co_await Look());
    if (take_overs_seen_ != session_.workspace().attendance.take_overs()) break;
    CO_ASSIGN_OR_RETURN(const bool go_on, co_await Take(action, decision.intent, false));
    if (!go_on) break;
  }
  co_return absl::OkStatus();
}

Task<bool> StepLoop::Take(const v1::ModelAction& action, const std::string& intent, bool replayed) {
  absl::StatusOr<Outcome> outcome = co_await driver_.Perform(action, view_);
  view_is_current_ = false;
  AddStep(intent, ActionInWords(action, view_), outcome.status(), outcome.ok() ? outcome->remark : "", replayed);
  CO_RETURN_IF_ERROR(call_.Check());
  if (EndsRun(outcome.status())) co_return outcome.status();
  if (!outcome.ok()) co_return false;
  v1::ModelAction without_secrets = action;
  session_.secrets().Redact(without_secrets);
  // A short secret could happen to be part of a ref.
  SetSelectors(without_secrets, SelectorsOf(action));
  recording_.Add(without_secrets, history_.back().intent(), view_, variables_);
  last_outcome_ = *std::move(outcome);
  co_return !last_outcome_.ends_turn;
}

void StepLoop::Finish(const v1::ModelAction& action, const Decision& decision) {
  if (!action.has_finish()) {
    AddStep(decision.intent, ActionInWords(action, view_), absl::OkStatus());
    action.has_give_up() ? End(STOP_REASON_MODEL_FAILED, "the model gave up: " + action.give_up().reason())
                         : End(STOP_REASON_NEEDS_HUMAN, action.ask_person().reason());
    return;
  }
  answer_ = action.finish().answer();
  output_ = spec_.schema ? decision.output : Json(action.finish().answer());
  std::vector<std::string> violations =
      spec_.schema ? spec_.schema->compiled.Violations(output_) : std::vector<std::string>();
  if (const auto sendable = OutputOf(output_); !sendable.ok()) violations.emplace_back(sendable.status().message());
  const std::string complaint = absl::StrCat("output does not fit the schema: ", absl::StrJoin(violations, "; "));
  AddStep(decision.intent, "finish", violations.empty() ? absl::OkStatus() : Invalid(complaint));
  if (violations.empty()) return End(STOP_REASON_DONE, "");
  last_outcome_.text = "Your output was: " + Shorten(DumpJson(output_), 8000);
  if (++mismatches_ == kMaxMismatches) End(STOP_REASON_SCHEMA_MISMATCH, complaint);
}

// The same actions on the same page with the same result, however far apart, so that going in circles counts too.
void StepLoop::NoticeRepetition(const Decision& decision) {
  if (ending_ != STOP_REASON_UNSPECIFIED || decision.actions.front().has_finish()) return;
  size_t hash = absl::HashOf(view_before_.url, last_outcome_.remark);
  for (const Row& row : view_before_.rows)
    hash = absl::HashOf(hash, row.role, row.name, row.value, row.states, row.on_screen);
  for (const v1::ModelAction& action : decision.actions) {
    hash = absl::HashOf(hash, ActionInWords(action, view_before_));
    // By place, because refs change when a page is loaded again.
    for (const std::string& selector : SelectorsOf(action)) {
      if (const Row* row = view_before_.Find(selector)) hash = absl::HashOf(hash, row - view_before_.rows.data());
    }
  }
  const int tries = ++tries_[hash];
  if (tries == (decision.actions.front().has_wait() ? kMaxWaits : kMaxTries)) {
    End(STOP_REASON_REPEATED_ACTION,
        absl::StrCat("the model kept repeating this without progress: ", history_.back().action()));
  } else if (tries > 1) {
    memory_.steps.back() += " (you have done this here before: try something else)";
  }
}

void StepLoop::AddStep(const std::string& intent, const std::string& action, const absl::Status& outcome,
                       std::string_view remark, bool replayed) {
  v1::Step& step = history_.emplace_back();
  step.set_step(static_cast<int>(history_.size()));
  step.set_intent(intent);
  step.set_action(action);
  step.set_url(Shorten(view_.url, 2000));
  step.set_ok(outcome.ok());
  if (!outcome.ok()) step.set_error(Shorten(outcome.message(), 1000));
  if (replayed) step.set_replayed(true);
  session_.secrets().Redact(step);
  const std::string result =
      outcome.ok() ? "ok " + session_.secrets().Redact(std::string(remark)) : "FAILED: " + step.error();
  memory_.steps.push_back(absl::StrCat("- ", step.intent(), ": ", step.action(), " -> ",
                                       Shorten(absl::StripTrailingAsciiWhitespace(result), 600)));
  // The action's name only, since its words hold what was typed.
  session_.Note("agent.step", {{"step", step.step()},
                               {"action", action.substr(0, action.find(' '))},
                               {"intent", step.intent()},
                               {"url", step.url()},
                               {"ok", step.ok()}});
  session_.workspace().attendance.AddStep(step);
  on_step_(step);
}

void StepLoop::End(v1::StopReason reason, std::string error) {
  ending_ = reason;
  error_ = std::move(error);
}

void StepLoop::Report(v1::ExecuteResponse& response) const {
  response.mutable_history()->Assign(history_.begin(), history_.end());
  response.set_steps(static_cast<int>(history_.size()));
  response.set_cost_usd(budget_.spent_usd);
  response.mutable_usage()->set_model_calls(budget_.calls);
  response.mutable_usage()->set_input_tokens(static_cast<int>(budget_.input_tokens));
  response.mutable_usage()->set_output_tokens(static_cast<int>(budget_.output_tokens));
  if (!error_.empty()) response.set_error(error_);
  if (!answer_ || (ending_ != STOP_REASON_DONE && ending_ != STOP_REASON_SCHEMA_MISMATCH)) return;
  response.set_answer(*answer_);
  if (auto output = OutputOf(output_); output.ok()) *response.mutable_output() = *std::move(output);
}

}  // namespace browserd
