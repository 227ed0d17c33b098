#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/browser/lease.h"
#include "engine/browser/revisits.h"

namespace browserd {

struct PoolOptions {
  // Empty to search PATH.
  std::string chromium;
  bool sandbox = true;
  int warm_sessions = 2;
  int recycle_after_sessions = 1000;
  int64_t max_page_bytes = 0;
  HomeFiles home;
};

// Keeps empty browser contexts ready and lends each to one session. A Chromium process serves one agent and one
// purpose, and is replaced by count, age and memory, or when it dies. The pool must outlive its leases.
class Pool {
 public:
  Pool(Loop& loop, Proxy& proxy, PoolOptions options);

  // Fails with `BROWSER_WORKER_NOT_CONFIGURED` or `engine_unavailable`. If `call` ends first, the context that was
  // being made for it stays for the next caller. A read that names its `visit` may get the wiped context of one like
  // it.
  Task<std::shared_ptr<Lease>> Acquire(const Call& call, const std::string& agent, Purpose purpose,
                                       std::optional<Visit> visit = std::nullopt);

  // Keeps contexts ready for this use from now on, however long nobody asks for one.
  void KeepWarm(const std::string& agent, Purpose purpose);

  // Starts a Chromium that serves nobody, to see that one can start and open a page. Fails as Acquire() does.
  Task<> TryLaunch();

  // From now on, the Chromiums of an agent with many sessions give way to the others' on the processor.
  void ShareProcessor(bool shared) { shares_processor_ = shared; }

  int ready() const;
  int processes() const;

  // Makes no more contexts. Each process ends with its last lease.
  void Stop();

 private:
  struct Host {
    std::shared_ptr<Chromium> chromium;
    int sessions_made = 0;
    bool gives_way = false;
  };
  struct Shelf {
    Purpose purpose = Purpose::kRead;
    std::vector<Host> hosts;
    std::deque<std::unique_ptr<Lease>> ready;
    Revisits revisits;
    int preparing = 0;
    int waiting = 0;
    int lent = 0;
    bool always_warm = false;
    Instant last_used;
    Instant last_crowded;
    // Failures since the last success, and the latest one.
    int failures = 0;
    absl::Status failure;
    Instant failed_at;
    Signal<> changed;
  };

  Shelf& ShelfFor(const std::string& agent, Purpose purpose);
  absl::StatusOr<std::shared_ptr<Chromium>> ChooseHost(Shelf& shelf);
  Task<std::unique_ptr<Lease>> TakeReady(const Call& call, Shelf& shelf);
  std::unique_ptr<Lease> TakeWiped(Shelf& shelf, const Visit& visit);
  std::shared_ptr<Lease> Lend(Shelf& shelf, std::unique_ptr<Lease> lease, std::optional<Visit> visit);
  void Stock(Shelf& shelf, int spare);
  int SpareFor(const Shelf& shelf) const;
  Task<std::unique_ptr<Lease>> MakeLease(Shelf& shelf);
  Job Prepare(Shelf& shelf);
  bool IsIdle() const;
  void WarmWhenIdle();
  Job WarmReadyPages(Call idle);
  void Prioritise(Shelf& shelf);
  Job Tend();

  Proxy& proxy_;
  PoolOptions options_;
  bool shares_processor_ = false;
  Call life_;
  // Cancelled as soon as a caller asks for a context.
  Call warming_;
  std::map<std::pair<std::string, Purpose>, Shelf> shelves_;
};

}  // namespace browserd
