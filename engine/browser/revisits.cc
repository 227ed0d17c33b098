#include "engine/browser/revisits.h"

#include <algorithm>
#include <ranges>

#include "absl/hash/hash.h"

namespace browserd {
namespace {

constexpr size_t kVisitsRemembered = 64;
constexpr size_t kMaxKept = 8;
constexpr Duration kKeptFor = 30s;
constexpr Duration kWipeLimit = 5s;

}  // namespace

bool Revisits::Recurs(const Visit& visit) {
  const size_t hash = absl::HashOf(visit.origin, visit.user, visit.settings);
  const bool known = std::erase(recent_, hash) > 0;
  recent_.push_back(hash);
  if (recent_.size() > kVisitsRemembered) recent_.pop_front();
  return known;
}

std::unique_ptr<Lease> Revisits::Take(const Visit& visit) {
  // The one that was used last has the most of the site's code compiled.
  const auto found = std::ranges::find_last_if(
      kept_, [&](const auto& kept) { return kept->visit == visit && !kept->wiper->stained(); });
  if (found.empty()) return nullptr;
  std::unique_ptr<Lease> lease = std::move(found.front()->lease);
  kept_.erase(found.begin());
  return lease;
}

Job Revisits::Keep(Call life, Kept used) {
  used.lease->route().Close();

  const absl::Status wiped = co_await Guard(used.wiper->Wipe(life.Within(kWipeLimit)));

  if (!wiped.ok() || !life.Check().ok()) co_return;
  used.since = life.now();
  kept_.push_back(std::make_unique<Kept>(std::move(used)));
  if (kept_.size() > kMaxKept) kept_.pop_front();
}

void Revisits::Sweep(Instant now, absl::FunctionRef<bool(const Lease&)> unwanted) {
  std::erase_if(kept_, [&](const auto& kept) { return now > kept->since + kKeptFor || unwanted(*kept->lease); });
}

}  // namespace browserd
