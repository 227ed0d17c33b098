#include "engine/session/attendance.h"

#include "browserd/v1/execute.pb.h"

namespace browserd {

absl::StatusOr<Subscription> Attendance::TakeOver() {
  if (taken_over_) return Error(code::kEngineError, "someone else has taken this session over", kPersonInControl);
  taken_over_ = true;
  ++take_overs_;
  changed_.Emit();
  return Subscription(this, [this](void*) {
    taken_over_ = false;
    changed_.Emit();
  });
}

Subscription Attendance::MarkActing() {
  ++acting_;
  return {this, [this](void*) {
            --acting_;
            changed_.Emit();
          }};
}

void Attendance::BeginRun() {
  running_ = true;
  question_.clear();
  changed_.Emit();
}

void Attendance::EndRun(std::string question) {
  running_ = false;
  question_ = std::move(question);
  changed_.Emit();
}

void Attendance::AddStep(const v1::Step& step) {
  constexpr size_t kMaxSteps = 100;
  if (steps_.size() == kMaxSteps) steps_.pop_front();
  steps_.push_back(std::make_shared<v1::Step>(step));
  ++steps_taken_;
  changed_.Emit();
}

void Attendance::AddCost(double usd) {
  cost_usd_ += usd;
  changed_.Emit();
}

}  // namespace browserd
