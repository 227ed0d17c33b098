#pragma once

#include <absl/time/time.h>

#include <map>
#include <string>
#include <vector>

#include "engine/logs/metrics.h"
#include "engine/store/vault.h"
#include "policy/json.h"

namespace browserd {

struct JournalLimits {
  Duration retention = std::chrono::hours(24);
  // For all agents together, since the store is also what sessions need to open.
  int rows = 200'000;
  int screenshot_mb = 50;
};

// As rows write their time. Such texts sort as the times do.
std::string RowTime(absl::Time time);

// The log rows of sessions. Each goes out as a JSON line at once, and to the store, sealed, a moment later. A row is
// a flat object; log_query.h names its common fields. Use only on the loop's thread.
class Journal {
 public:
  struct Kept {
    // Sorts after the keys of its agent's earlier rows.
    std::string key;
    Json row;
  };

  Journal(Loop& loop, Vault& vault, Metrics& metrics, JournalLimits limits)
      : life_(loop), vault_(vault), metrics_(metrics), limits_(limits) {}

  // Its fields must have been redacted.
  void Write(std::string_view kind, Json fields);
  Signal<const Json&>& written() { return written_; }

  // Gives the id for a row's `screenshot`. Fails with `rate_limited` past the agent's share.
  Task<std::string> KeepScreenshot(Call call, Owner owner, std::string jpeg);

  // Returns once the rows that were written before it are in the store.
  Task<> Flush(Call call);
  Task<std::vector<Kept>> Scan(Call call, std::string agent, Store::Range range);
  Task<> Erase(Call call, Owner owner);

  // Flushes for the last time.
  Job Stop();

  bool keeps_rows() const { return limits_.rows > 0; }
  void ShareAmong(int agents) { agents_ = agents; }
  Metrics& metrics() const { return metrics_; }

 private:
  Job FlushSoon();
  Task<> Send(Call call, std::string agent, std::vector<std::string> rows);

  Call life_;
  Vault& vault_;
  Metrics& metrics_;
  JournalLimits limits_;
  int agents_ = 1;
  Signal<const Json&> written_;
  // By agent.
  std::map<std::string, std::vector<std::string>> unsent_;
  size_t unsent_bytes_ = 0;
  bool flush_due_ = false;
  bool flushing_ = false;
  bool failing_ = false;
  Signal<> flushed_;
};

}  // namespace browserd
