#include "engine/store/leases.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "engine/base/log.h"

namespace browserd {
namespace {

// A lease counts only while its replica's heartbeat lasts. Its own life just clears up after the dead.
constexpr auto kLeaseLife = 60min;
constexpr auto kRenewEvery = 20min;
constexpr int kMostAttempts = 10;

std::string LeaseTable(std::string_view kind) { return absl::StrCat("leases:", kind); }

// A mark is the replica's id, a number that it uses once, and its address.
Roster::Replica ReplicaOf(std::string_view mark) {
  std::vector<std::string> parts = absl::StrSplit(mark, absl::MaxSplits(' ', 2));
  parts.resize(3);
  return {.address = parts[2], .id = parts[0]};
}

// For work that the heartbeat repeats if it fails.
Job Try(Task<> task) { (co_await std::move(task)).IgnoreError(); }

}  // namespace

struct Leases::Lease {
  ~Lease() {
    if (const auto owner = leases.lock()) (*owner)->Release(*this);
  }

  std::weak_ptr<Leases*> leases;
  Place place;
  // Its value in the store. No two leases share one, so a late release cannot undo a newer claim.
  std::string mark;
  // Whether the store may have it, which a write that timed out leaves open.
  bool sent = false;
  bool held = false;
};

Task<> Leases::Join(Call call, std::string address) {
  roster_.self().address = std::move(address);
  if (!vault_.shared()) co_return absl::OkStatus();
  life_.loop().Spawn(KeepBeating());
  co_return co_await roster_.Beat(call);
}

void Leases::BeginLeaving() {
  roster_.self().leaving = true;
  if (vault_.shared()) life_.loop().Spawn(Try(roster_.Beat(life_)));
}

void Leases::Stop() { life_.Cancel(Error(code::kShuttingDown, "the server is stopping")); }

Task<> Leases::Leave(Call call) {
  Stop();
  if (!vault_.shared()) co_return absl::OkStatus();
  CO_RETURN_IF_ERROR(co_await SendReleases(call, std::nullopt));
  co_return co_await roster_.Withdraw(call);
}

Task<std::vector<Leases::Peer>> Leases::Peers(Call call) {
  if (!vault_.shared()) co_return std::vector<Peer>();
  CO_ASSIGN_OR_RETURN(std::vector<Peer> peers, co_await roster_.Read(call));
  std::erase_if(peers, [this](const Peer& peer) { return peer.address == self(); });
  co_return peers;
}

std::shared_ptr<Leases::Lease> Leases::LeaseAt(const Place& place) {
  std::shared_ptr<Lease> lease = leases_[place].lock();
  if (!lease) {
    lease = std::make_shared<Lease>(handle_, place, absl::StrCat(roster_.self().id, " ", ++serial_, " ", self()));
    lease->held = !vault_.shared();
    leases_[place] = lease;
  }
  return lease;
}

std::shared_ptr<Leases::Lease> Leases::HeldAt(const Place& place) const {
  const auto known = leases_.find(place);
  const std::shared_ptr<Lease> lease = known == leases_.end() ? nullptr : known->second.lock();
  return lease && lease->held ? lease : nullptr;
}

void Leases::Release(const Lease& lease) {
  leases_.erase(lease.place);
  if (!lease.sent) return;
  releases_[lease.mark] = lease.place;
  if (!life_.Check().ok()) return;
  life_.loop().Spawn(Try(SendRelease(life_, lease.mark, lease.place)));
}

Task<> Leases::SendRelease(Call call, std::string mark, Place place) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  CO_RETURN_IF_ERROR(co_await store->Delete(call, place.first, {place.second}, mark));
  releases_.erase(mark);
  co_return absl::OkStatus();
}

Task<> Leases::SendReleases(Call call, std::optional<std::string> table) {
  for (const auto& [mark, place] : std::map(releases_)) {
    if (table && table != place.first) continue;
    if (releases_.contains(mark)) CO_RETURN_IF_ERROR(co_await SendRelease(call, mark, place));
  }
  co_return absl::OkStatus();
}

Task<Store::Outcome> Leases::Write(Call call, std::shared_ptr<Lease> lease, Store::Terms terms) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  terms.life = kLeaseLife;
  const bool sent_before = std::exchange(lease->sent, true);
  CO_ASSIGN_OR_RETURN(Store::Outcome outcome,
                      co_await store->Put(call, lease->place.first, lease->place.second, lease->mark, terms));
  if (outcome.kind == Store::Outcome::kFull) lease->sent = sent_before;
  lease->held = outcome.stored() || outcome.holder == lease->mark;
  co_return outcome;
}

Task<Leases::Found> Leases::Find(Call call, Place place) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  // A live holder is believed at once, and the lack of one only when the store has settled.
  for (bool settled = false;; settled = true) {
    CO_ASSIGN_OR_RETURN(const auto mark, co_await store->Get(call, place.first, place.second));
    if (mark) {
      const Roster::Replica replica = ReplicaOf(*mark);
      if (replica.id == roster_.self().id) co_return Found{*mark};
      if (!roster_.SeenLately(replica, call.now())) CO_RETURN_IF_ERROR(co_await roster_.Read(call));
      if (replica.address != self() && roster_.SeenLately(replica, call.now())) co_return Found{*mark, replica.address};
    }
    if (settled) co_return Found{.mark = mark.value_or(""), .dead = mark.has_value()};
    CO_RETURN_IF_ERROR(co_await roster_.Settled(call));
  }
}

Task<Leases::Claim> Leases::Own(Call call, std::string kind, std::string key) {
  const std::shared_ptr<Lease> lease = LeaseAt({LeaseTable(kind), key});
  for (int attempt = 0; !lease->held; ++attempt) {
    if (attempt == kMostAttempts)
      co_return Error(code::kStoreUnavailable, "the lease keeps changing hands", "contended");
    CO_ASSIGN_OR_RETURN(const Found found, co_await Find(call, lease->place));
    if (!found.holder.empty()) co_return Claim{.holder = found.holder};
    CO_ASSIGN_OR_RETURN(const Store::Outcome outcome, co_await Write(call, lease, {.replaces = found.mark}));
    if (outcome.stored()) co_return Claim{.ticket = lease, .from_dead = found.dead};
  }
  co_return Claim{.ticket = lease};
}

Task<Leases::Ticket> Leases::Assume(Call call, std::string kind, std::string key) {
  const std::shared_ptr<Lease> lease = LeaseAt({LeaseTable(kind), key});
  if (vault_.shared()) CO_RETURN_IF_ERROR(co_await Write(call, lease, {}));
  co_return lease;
}

Task<std::optional<std::string>> Leases::HolderOf(Call call, std::string kind, std::string key) {
  const Place place{LeaseTable(kind), key};
  if (vault_.shared()) {
    // Asked even about what is held here, since another replica may have assumed it.
    const absl::StatusOr<Found> found = co_await Find(call, place);
    if (found.ok() && !found->holder.empty()) co_return found->holder;
    if (!found.ok() && !HeldAt(place)) co_return found.status();
  }
  co_return HeldAt(place) ? std::optional(self()) : std::nullopt;
}

Task<Leases::Ticket> Leases::TakeOneOf(Call call, std::string quota, int limit) {
  const std::string table = absl::StrCat("quota:", quota);
  if (std::distance(leases_.lower_bound({table, ""}), leases_.lower_bound({table + '\0', ""})) >= limit)
    co_return Ticket();
  const std::shared_ptr<Lease> lease = LeaseAt({table, absl::StrCat(roster_.self().id, " ", ++serial_)});
  if (lease->held) co_return lease;
  CO_RETURN_IF_ERROR(co_await SendReleases(call, table));
  CO_RETURN_IF_ERROR(co_await Write(call, lease, {.capacity = limit}));
  if (!lease->held && searched_.insert(table).second) {
    CO_RETURN_IF_ERROR(co_await FreeDeadPlaces(call, table));
    CO_RETURN_IF_ERROR(co_await Write(call, lease, {.capacity = limit}));
  }
  co_return lease->held ? lease : nullptr;
}

Task<> Leases::FreeDeadPlaces(Call call, std::string table) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  CO_RETURN_IF_ERROR(co_await roster_.Settled(call));
  // In this order, so that a replica that has just joined is not taken for dead.
  CO_ASSIGN_OR_RETURN(const std::vector<Store::Entry> places, co_await store->Scan(call, table, {}));
  CO_RETURN_IF_ERROR(co_await roster_.Read(call));
  std::vector<std::string> dead;
  const Instant now = call.now();
  for (const auto& [key, mark] : places) {
    const Roster::Replica replica = ReplicaOf(mark);
    const bool ours = replica.id == roster_.self().id;
    if (ours ? !leases_.contains({table, key}) : !roster_.SeenLately(replica, now)) dead.push_back(key);
  }
  co_return (co_await store->Delete(call, table, std::move(dead), std::nullopt)).status();
}

Task<> Leases::PutBack(Call call) {
  for (const auto& [place, known] : std::map(leases_)) {
    const std::shared_ptr<Lease> lease = HeldAt(place);
    if (!lease) continue;
    CO_ASSIGN_OR_RETURN(const Store::Outcome outcome, co_await Write(call, lease, {.replaces = lease->mark}));
    // A store that came back from a snapshot can name a lease of ours that has since been replaced.
    if (!lease->held && ReplicaOf(outcome.holder).id == roster_.self().id) {
      lease->held = true;
      CO_RETURN_IF_ERROR(co_await Write(call, lease, {.replaces = outcome.holder}));
    }
    if (!lease->held)
      Log(spdlog::level::warn, "lease.lost", {{"table", place.first}, {"to", ReplicaOf(outcome.holder).address}});
  }
  co_return absl::OkStatus();
}

Job Leases::KeepBeating() {
  int mended = 0;
  Instant renewed = life_.now();
  while ((co_await life_.Sleep(Roster::kBeatEvery)).ok()) {
    searched_.clear();
    if (!(co_await roster_.Beat(life_)).ok()) continue;
    const int lapses = roster_.lapses();
    if ((lapses != mended || life_.now() > renewed + kRenewEvery) && (co_await PutBack(life_)).ok()) {
      mended = lapses;
      renewed = life_.now();
    }
    co_await Try(SendReleases(life_, std::nullopt));
  }
}

}  // namespace browserd
