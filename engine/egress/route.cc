#include "engine/egress/route.h"

#include <algorithm>

#include "policy/error.h"

namespace browserd {
namespace {

constexpr size_t kMaxConnections = 256;
constexpr size_t kMaxFailuresKept = 128;

}  // namespace

void Route::SetRules(EgressRules rules) {
  const std::scoped_lock lock(mutex_);
  // A closed route is opened again for another read.
  if (!rules_) failures_.clear();
  rules_ = std::make_shared<const EgressRules>(std::move(rules));
  for (const Open& connection : open_) {
    if (!rules_->CheckHost(connection.host).ok()) connection.cut();
  }
}

void Route::OnRefusal(RefusalListener listener) {
  const std::scoped_lock lock(mutex_);
  on_refusal_ = std::move(listener);
}

void Route::Close() {
  const std::scoped_lock lock(mutex_);
  rules_ = nullptr;
  on_refusal_ = nullptr;
  for (const Open& connection : open_) connection.cut();
}

absl::Status Route::FailureOf(const HostPort& server) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(failures_, server, &Failure::server);
  return found == failures_.end() ? absl::OkStatus() : found->why;
}

std::shared_ptr<const EgressRules> Route::rules() const {
  const std::scoped_lock lock(mutex_);
  return rules_;
}

absl::StatusOr<Route::Ticket> Route::Admit(const HostPort& server, std::function<void()> cut) {
  const std::scoped_lock lock(mutex_);
  if (!rules_) return Error(code::kSessionLost, "the session is closed");
  RETURN_IF_ERROR(rules_->CheckHost(server.host));
  if (open_.size() >= kMaxConnections) {
    return Error(code::kEngineError, "the session has too many open connections", "network");
  }
  const auto place = open_.insert(open_.end(), {server.host, std::move(cut)});
  return Ticket(this, [place](Route* route) {
    const std::scoped_lock lock(route->mutex_);
    route->open_.erase(place);
  });
}

void Route::Record(const HostPort& server, const absl::Status& outcome) {
  const std::scoped_lock lock(mutex_);
  const bool repeated = std::erase_if(failures_, [&](const Failure& known) { return known.server == server; }) > 0;
  if (outcome.ok()) return;
  if (failures_.size() == kMaxFailuresKept) failures_.pop_front();
  failures_.push_back({server, outcome});
  if (absl::IsPermissionDenied(outcome) && !repeated && on_refusal_) on_refusal_(server, outcome);
}

}  // namespace browserd
