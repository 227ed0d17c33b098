#include "engine/browser/pool.h"

#include <ranges>

#include "engine/base/log.h"
#include "engine/browser/flags.h"
#include "engine/browser/machine.h"
#include "engine/page/warm_up.h"

namespace browserd {
namespace {

// Bounds what one crash takes with it.
constexpr int kMaxSessionsPerProcess = 50;
// More at once would only make each slower.
constexpr int kMaxPreparing = 4;
constexpr Duration kPrepareLimit = 30s;
constexpr Duration kReadyPageLimit = 5s;
// A caller that reads one page after another is back sooner than this.
constexpr Duration kIdleAfter = 5ms;
constexpr Duration kCoolAfter = 2min;
constexpr Duration kPauseAfterFailure = 10s;
// An agent with more sessions than this, of one purpose, can keep every core busy.
constexpr int kCrowd = 3;
constexpr Duration kCalmAfter = 10s;

}  // namespace

Pool::Pool(Loop& loop, Proxy& proxy, PoolOptions options)
    : proxy_(proxy), options_(std::move(options)), life_(loop), warming_(life_.Branch()) {
  Process::SweepProfiles();
  loop.Spawn(Tend());
}

Pool::Shelf& Pool::ShelfFor(const std::string& agent, Purpose purpose) {
  Shelf& shelf = shelves_[{agent, purpose}];
  shelf.purpose = purpose;
  shelf.last_used = life_.now();
  return shelf;
}

void Pool::KeepWarm(const std::string& agent, Purpose purpose) {
  Shelf& shelf = ShelfFor(agent, purpose);
  shelf.always_warm = true;
  Stock(shelf, SpareFor(shelf));
}

Task<std::shared_ptr<Lease>> Pool::Acquire(const Call& call, const std::string& agent, Purpose purpose,
                                           std::optional<Visit> visit) {
  Shelf& shelf = ShelfFor(agent, purpose);
  warming_.Cancel(absl::CancelledError());
  if (visit && (options_.warm_sessions == 0 || !shelf.revisits.Recurs(*visit))) visit.reset();
  while (true) {
    std::unique_ptr<Lease> lease = visit ? TakeWiped(shelf, *visit) : nullptr;
    if (!lease) {
      CO_ASSIGN_OR_RETURN(lease, co_await TakeReady(call, shelf));
    }
    const std::shared_ptr<Lease> lent = Lend(shelf, std::move(lease), visit);
    // Its process may have died or stalled since it was made, without our having heard yet.
    if (co_await lent->Answers(call.Within(kReadyPageLimit))) co_return lent;
    CO_RETURN_IF_ERROR(call.Check());
  }
}

std::unique_ptr<Lease> Pool::TakeWiped(Shelf& shelf, const Visit& visit) {
  std::unique_ptr<Lease> lease = shelf.revisits.Take(visit);
  const auto host = std::ranges::find_if(
      shelf.hosts, [&](const Host& known) { return lease && known.chromium.get() == &lease->chromium(); });
  if (host == shelf.hosts.end() || host->chromium->worn_out() || host->sessions_made >= options_.recycle_after_sessions)
    return nullptr;
  ++host->sessions_made;
  return lease;
}

std::shared_ptr<Lease> Pool::Lend(Shelf& shelf, std::unique_ptr<Lease> lease, std::optional<Visit> visit) {
  ++shelf.lent;
  auto wiper = visit ? std::make_unique<Wiper>(lease->context(), visit->origin) : nullptr;
  return {lease.release(), [this, &shelf, visit = std::move(visit), wiper = std::move(wiper)](Lease* returned) mutable {
            Revisits::Kept used{.lease = std::unique_ptr<Lease>(returned), .wiper = std::move(wiper)};
            if (visit && life_.Check().ok()) {
              used.visit = *std::move(visit);
              life_.loop().Spawn(shelf.revisits.Keep(life_, std::move(used)));
            } else {
              used.lease.reset();
            }
            --shelf.lent;
            Stock(shelf, SpareFor(shelf));
            WarmWhenIdle();
          }};
}

Task<std::unique_ptr<Lease>> Pool::TakeReady(const Call& call, Shelf& shelf) {
  // One failure can be a process that had just died; a second is on a fresh one.
  const Instant began = call.now();
  const auto failed = [&] { return shelf.failures >= 2 && shelf.failed_at > began; };
  // Behind a crowd, a context that comes when the call is nearly out of time is wasted, and every one would be.
  const Instant patience = shelf.waiting > kMaxPreparing ? began + call.remaining() / 2 : Instant::max();
  while (true) {
    CO_RETURN_IF_ERROR(life_.Check());
    std::erase_if(shelf.ready, [](const auto& lease) { return !lease->usable(); });
    if (!shelf.ready.empty()) break;
    if (failed()) co_return shelf.failure;
    ++shelf.waiting;
    // Spares are made when a session ends, so that making them does not slow the one that is starting.
    Stock(shelf, 0);
    const absl::StatusOr<bool> woken = co_await call.UntilOr(
        patience, shelf.changed, [&] { return !shelf.ready.empty() || failed() || shelf.preparing == 0; });
    --shelf.waiting;
    CO_RETURN_IF_ERROR(woken);
    if (!*woken) co_return RetryAfter(Error(code::kSessionCap, "sessions are asked for faster than they open"), 1s);
  }
  std::unique_ptr<Lease> lease = std::move(shelf.ready.front());
  shelf.ready.pop_front();

  co_return lease;
}

int Pool::SpareFor(const Shelf& shelf) const {
  const bool wanted = shelf.always_warm || life_.now() < shelf.last_used + kCoolAfter;
  const bool failing = shelf.failures >= 2 && life_.now() < shelf.failed_at + kPauseAfterFailure;
  return wanted && !failing ? options_.warm_sessions : 0;
}

void Pool::Stock(Shelf& shelf, int spare) {
  while (life_.Check().ok() && shelf.preparing < kMaxPreparing &&
         std::ssize(shelf.ready) + shelf.preparing < shelf.waiting + spare) {
    ++shelf.preparing;
    life_.loop().Spawn(Prepare(shelf));
  }
}

absl::StatusOr<std::shared_ptr<Chromium>> Pool::ChooseHost(Shelf& shelf) {
  // A retired process lives on, held by its leases, until the last of them ends.
  std::erase_if(shelf.hosts, [&](const Host& host) {
    return !host.chromium->alive() || host.chromium->worn_out() ||
           host.sessions_made >= options_.recycle_after_sessions;
  });
  auto host = std::ranges::find_if(
      shelf.hosts, [](const Host& known) { return known.chromium.use_count() <= kMaxSessionsPerProcess; });
  if (host == shelf.hosts.end()) {
    ASSIGN_OR_RETURN(const std::string program, FindChromium(options_.chromium));
    ASSIGN_OR_RETURN(auto chromium, Chromium::Launch(life_.loop(), program,
                                                     ChromiumFlags(shelf.purpose, proxy_.port(), options_.sandbox),
                                                     options_.home, options_.max_page_bytes));
    host = shelf.hosts.insert(host, {std::move(chromium)});
  }
  ++host->sessions_made;
  return host->chromium;
}

Task<std::unique_ptr<Lease>> Pool::MakeLease(Shelf& shelf) {
  CO_RETURN_IF_ERROR(life_.Check());
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Chromium> chromium, ChooseHost(shelf));
  auto lease = co_await Lease::Prepare(life_.Within(kPrepareLimit), chromium, proxy_, shelf.purpose);
  // Its sessions may be well, so the process is retired rather than killed.
  if (!lease.ok()) std::erase_if(shelf.hosts, [&](const Host& host) { return host.chromium == chromium; });
  co_return lease;
}

Job Pool::Prepare(Shelf& shelf) {
  const Instant began = life_.now();
  absl::StatusOr<std::unique_ptr<Lease>> lease = co_await MakeLease(shelf);
  --shelf.preparing;
  if (!life_.Check().ok()) {
    shelf.changed.Emit();
    co_return;
  }
  if (lease.ok()) {
    shelf.failures = 0;
    shelf.ready.push_back(*std::move(lease));
    Stock(shelf, 0);
    WarmWhenIdle();
  } else {
    const absl::Status& why = lease.status();
    // One crash fails every context that was being made, and says nothing of the next process.
    if (began >= shelf.failed_at) {
      ++shelf.failures;
      shelf.failed_at = life_.now();
    }
    shelf.failure = Is(why, code::kNoChromium) ? why : Error(code::kEngineUnavailable, why.message());
    Log(spdlog::level::warn, "chromium.unavailable", {{"error", why.message()}});
  }
  shelf.changed.Emit();
}

// A session for commands mostly waits for its caller, so an open one does not count as work.
bool Pool::IsIdle() const {
  return std::ranges::none_of(shelves_ | std::views::values, [](const Shelf& shelf) {
    return shelf.preparing > 0 || shelf.waiting > 0 || (shelf.purpose == Purpose::kRead && shelf.lent > 0);
  });
}

// Warming costs more time than it saves, so it only uses time that nobody else wants.
void Pool::WarmWhenIdle() {
  if (!life_.Check().ok() || !IsIdle()) return;
  warming_.Cancel(absl::CancelledError());
  warming_ = life_.Branch();
  life_.loop().Spawn(WarmReadyPages(warming_));
}

Job Pool::WarmReadyPages(Call idle) {
  if (!(co_await idle.Sleep(kIdleAfter)).ok()) co_return;
  for (auto& [key, shelf] : shelves_) {
    if (shelf.purpose != Purpose::kRead) continue;
    for (size_t index = 0; index < shelf.ready.size(); ++index) {
      Lease& lease = *shelf.ready[index];
      if (!lease.usable() || !lease.ClaimWarmUp()) continue;
      std::ignore = co_await WarmUp(idle.Within(kReadyPageLimit), lease.context().pages()[0]);
      if (!idle.Check().ok()) co_return;
    }
  }
}

Task<> Pool::TryLaunch() {
  Shelf trial;
  co_return (co_await MakeLease(trial)).status();
}

int Pool::ready() const {
  size_t count = 0;
  for (const auto& [key, shelf] : shelves_) count += shelf.ready.size() + shelf.revisits.size();
  return static_cast<int>(count);
}

int Pool::processes() const {
  size_t count = 0;
  for (const auto& [key, shelf] : shelves_) count += shelf.hosts.size();
  return static_cast<int>(count);
}

// A priority cannot be raised again without privileges, so a process that has given way is retired once its agent is
// calm.
void Pool::Prioritise(Shelf& shelf) {
  if (shares_processor_ && shelf.lent + shelf.waiting > kCrowd) {
    shelf.last_crowded = life_.now();
    for (Host& host : shelf.hosts) {
      // Each time, because a process that is being forked escapes it.
      host.gives_way = true;
      host.chromium->GiveWay();
    }
  } else if (life_.now() > shelf.last_crowded + kCalmAfter) {
    if (std::erase_if(shelf.hosts, [](const Host& host) { return host.gives_way; }) > 0 && shelf.waiting == 0)
      shelf.ready.clear();
  }
}

Job Pool::Tend() {
  while ((co_await life_.Sleep(250ms)).ok()) {
    for (auto& [key, shelf] : shelves_) {
      Prioritise(shelf);
      const int spare = SpareFor(shelf);
      std::erase_if(shelf.ready, [&](const auto& lease) {
        return !lease->usable() || lease->chromium().worn_out() || (spare == 0 && shelf.waiting == 0);
      });
      shelf.revisits.Sweep(life_.now(), [&](const Lease& lease) {
        return !lease.usable() || std::ranges::none_of(shelf.hosts, [&](const Host& host) {
          return host.chromium.get() == &lease.chromium();
        });
      });
      const bool cold = life_.now() >= shelf.last_used + kCoolAfter;
      std::erase_if(shelf.hosts, [&](const Host& host) { return cold && host.chromium.use_count() == 1; });
      if (life_.now() >= shelf.last_used + 250ms) Stock(shelf, spare);
    }
  }
}

void Pool::Stop() {
  life_.Cancel(Error(code::kShuttingDown, "the server is shutting down"));
  for (auto& [key, shelf] : shelves_) {
    shelf.ready.clear();
    shelf.revisits.Sweep(life_.now(), [](const Lease&) { return true; });
    shelf.hosts.clear();
  }
}

}  // namespace browserd
