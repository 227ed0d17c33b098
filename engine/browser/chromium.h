#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/base/call.h"
#include "engine/browser/deposit.h"
#include "engine/browser/process.h"
#include "engine/browser/process_output.h"
#include "engine/cdp/connection.h"

namespace browserd {

// A running Chromium. It is killed if it stops answering, and so is any of its pages that takes too much memory.
class Chromium {
 public:
  // Returns at once; commands sent meanwhile are answered when it is up.
  static absl::StatusOr<std::shared_ptr<Chromium>> Launch(Loop& loop, const std::string& program,
                                                          std::vector<std::string> flags, const HomeFiles& home,
                                                          int64_t max_page_bytes);

  Chromium(Loop& loop, std::unique_ptr<Process> process, int64_t max_page_bytes);
  Chromium(const Chromium&) = delete;
  Chromium& operator=(const Chromium&) = delete;
  ~Chromium();

  // Fails with `engine_unavailable` and the cause if it did not start.
  Task<> AwaitStart(const Call& call);

  const std::shared_ptr<cdp::Connection>& connection() const { return connection_; }
  const std::filesystem::path& profile() const { return process_->profile(); }
  const std::string& version() const { return version_; }
  const std::string& user_agent() const { return user_agent_; }
  bool alive() const { return connection_->browser()->ended().ok(); }

  int64_t max_page_bytes() const { return max_page_bytes_; }
  // The memory of the process that all its pages share, as last measured.
  int64_t browser_bytes() const { return browser_bytes_; }

  // Whether age or growth calls for a fresh process.
  bool worn_out() const;

  void Kill();
  void GiveWay() const { process_->GiveWay(); }

 private:
  static Job Supervise(Call life, std::weak_ptr<Chromium> weak);
  void CheckMemory(const Json& processes);

  Call life_;
  Instant launched_at_;
  std::unique_ptr<Process> process_;
  std::shared_ptr<cdp::Connection> connection_;
  ProcessOutput output_;
  std::string version_;
  std::string user_agent_;
  int64_t max_page_bytes_;
  int64_t browser_bytes_ = 0;
  std::map<pid_t, Deposit> deposits_;
};

}  // namespace browserd
