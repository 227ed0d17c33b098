#include "engine/logs/journal.h"

#include <absl/time/clock.h>

#include "engine/base/log.h"
#include "engine/base/random.h"

namespace browserd {

namespace {

constexpr Duration kFlushAfter = 100ms;
constexpr Duration kRetryAfter = 2s;
// What waits for a store that is down.
constexpr size_t kMaxUnsentBytes = size_t{16} << 20U;

std::string TableOf(const std::string& agent) { return TableName("logs", {agent, ""}); }

}  // namespace

std::string RowTime(absl::Time time) { return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone()); }

void Journal::Write(std::string_view kind, Json fields) {
  Log(spdlog::level::info, kind, fields);
  if (kind == "blocked") metrics_.CountBlocked(StringAt(fields, "code"));
  if (kind == "session.closed") metrics_.CountClosed(StringAt(fields, "cause"));
  fields["event"] = kind;
  fields["time"] = RowTime(absl::Now());
  written_.Emit(fields);
  if (!keeps_rows() || !life_.Check().ok()) return;
  if (unsent_bytes_ > kMaxUnsentBytes) return metrics_.CountRowsLost(1);
  unsent_bytes_ += unsent_[StringAt(fields, "agent")].emplace_back(DumpJson(fields)).size();
  if (!std::exchange(flush_due_, true)) life_.loop().Spawn(FlushSoon());
}

Job Journal::FlushSoon() {
  while (!unsent_.empty() && (co_await life_.Sleep(failing_ ? kRetryAfter : kFlushAfter)).ok()) {
    const absl::Status flushed = co_await Flush(Call(life_.loop(), 10s));
    if (!flushed.ok() && !failing_) Log(spdlog::level::warn, "logs.not_stored", {{"error", flushed.message()}});
    failing_ = !flushed.ok();
  }
  flush_due_ = false;
}

Task<> Journal::Flush(Call call) {
  CO_RETURN_IF_ERROR(co_await call.Until(flushed_, [this] { return !flushing_; }));
  flushing_ = true;
  absl::Status outcome;
  for (auto& [agent, rows] : std::exchange(unsent_, {})) {
    if (outcome.ok()) outcome = co_await Send(Call(call.loop(), call.remaining()), agent, rows);
    if (outcome.ok()) {
      for (const std::string& row : rows) unsent_bytes_ -= row.size();
    } else {
      unsent_[agent].insert_range(unsent_[agent].begin(), rows | std::views::as_rvalue);
    }
  }
  flushing_ = false;
  flushed_.Emit();
  co_return outcome;
}

Task<> Journal::Send(Call call, std::string agent, std::vector<std::string> rows) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  const std::string table = TableOf(agent);
  for (std::string& row : rows) row = vault_.sealer().Seal(table, row);
  co_return co_await store->Append(call, table, std::move(rows),
                                   {.life = limits_.retention, .capacity = std::max(1, limits_.rows / agents_)});
}

Task<std::string> Journal::KeepScreenshot(Call call, Owner owner, std::string jpeg) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  const std::string period = absl::StrCat((absl::Now() - absl::UnixEpoch()) / absl::FromChrono(limits_.retention));
  CO_ASSIGN_OR_RETURN(const double bytes,
                      co_await store->Add(call, TableName("screenshot-bytes", {owner.agent, ""}), period,
                                          static_cast<double>(jpeg.size()), limits_.retention));
  if (bytes > 1e6 * limits_.screenshot_mb / agents_)
    co_return Error(code::kRateLimited, "the agent has used up its share of logs.maxScreenshotMb");
  std::string id = RandomToken(12);
  CO_RETURN_IF_ERROR(co_await vault_.Put(call, Drawer::kScreenshots, std::move(owner), id, std::move(jpeg)));
  co_return id;
}

Task<std::vector<Journal::Kept>> Journal::Scan(Call call, std::string agent, Store::Range range) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  const std::string table = TableOf(agent);
  CO_ASSIGN_OR_RETURN(std::vector<Store::Entry> entries, co_await store->Scan(call, table, std::move(range)));
  std::vector<Kept> rows;
  rows.reserve(entries.size());
  for (Store::Entry& entry : entries) {
    rows.emplace_back(std::move(entry.key),
                      ParseJson(vault_.sealer().Open(table, entry.value).value_or("")).value_or(Json()));
  }
  co_return rows;
}

Task<> Journal::Erase(Call call, Owner owner) {
  CO_RETURN_IF_ERROR(co_await Flush(call));
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  for (Store::Range range{.limit = 500};;) {
    CO_ASSIGN_OR_RETURN(const std::vector<Kept> page, co_await Scan(call, owner.agent, range));
    if (page.empty()) co_return absl::OkStatus();
    range.past = page.back().key;
    std::vector<std::string> keys;
    for (const Kept& kept : page) {
      if (StringAt(kept.row, "user") == owner.user) keys.push_back(kept.key);
    }
    if (!keys.empty())
      CO_RETURN_IF_ERROR(co_await store->Delete(call, TableOf(owner.agent), std::move(keys), std::nullopt));
  }
}

Job Journal::Stop() {
  life_.Cancel(absl::CancelledError());
  std::ignore = co_await Flush(Call(life_.loop(), 3s));
}

}  // namespace browserd
