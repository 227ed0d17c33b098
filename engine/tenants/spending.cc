#include "engine/tenants/spending.h"

#include <absl/time/clock.h>

#include "engine/base/log.h"

namespace browserd {

absl::Status Spending::Exhausted() {
  const absl::Time now = absl::Now();
  const absl::Time midnight = absl::FromCivil(absl::ToCivilDay(now, absl::UTCTimeZone()) + 1, absl::UTCTimeZone());
  return RetryAfter(Error(code::kSpendCap, "too little of this agent's maxUsdPerDay is left"),
                    absl::ToChronoMilliseconds(midnight - now));
}

// Not under the caller's call: a cancellation must not leave the sum in doubt.
Task<double> Spending::Add(Loop& loop, const Reservation& reservation, double usd) {
  const Call call(loop, 5s);
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  co_return co_await store->Add(call, TableName("spend", {reservation.agent, ""}), reservation.day, usd,
                                std::chrono::hours(48));
}

Task<Spending::Reservation> Spending::Reserve(Loop& loop, std::string agent, double usd) {
  CO_ASSIGN_OR_RETURN(const Agent* const tenant, tenants_.Find(agent));
  const std::optional<double> limit = tenant->max_usd_per_day;
  Reservation reservation{.agent = std::move(agent)};
  if (!limit) co_return reservation;
  reservation.day = absl::FormatCivilTime(absl::ToCivilDay(absl::Now(), absl::UTCTimeZone()));
  reservation.set_aside_usd = usd;
  CO_ASSIGN_OR_RETURN(const double sum, co_await Add(loop, reservation, usd));
  reservation.allowed_usd = *limit - (sum - usd);
  if (reservation.allowed_usd > 0) co_return reservation;
  co_await Settle(loop, reservation, 0);
  co_return Exhausted();
}

Job Spending::Settle(Loop& loop, Reservation reservation, double spent_usd) {
  if (reservation.day.empty()) co_return;
  const absl::StatusOr<double> sum = co_await Add(loop, reservation, spent_usd - reservation.set_aside_usd);
  if (!sum.ok())
    Log(spdlog::level::warn, "spend.not_settled", {{"agent", reservation.agent}, {"error", sum.status().message()}});
}

}  // namespace browserd
