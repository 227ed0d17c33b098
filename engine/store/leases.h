#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/store/roster.h"

namespace browserd {

// Which replica holds what. Without a shared store it is all in memory, and nothing fails. With one, what is held
// stays held while the store is down, and whatever must ask it fails with `store_unavailable`. Use only on the loop's
// thread.
class Leases {
 public:
  // Holds a lease until its last copy goes. It may outlive the Leases.
  using Ticket = Subscription;
  using Peer = Roster::Replica;

  struct Claim {
    // Set if this replica holds the key.
    Ticket ticket;
    // Otherwise the address of the live replica that does.
    std::string holder;
    // With a ticket: the replica that held it before died. Only the claim that takes it over is told.
    bool from_dead = false;
  };

  Leases(Loop& loop, Vault& vault) : life_(loop), vault_(vault), roster_(vault) {}

  // Starts the heartbeat, which goes on trying even if this first beat fails. Call it once, before any claim.
  Task<> Join(Call call, std::string address);
  // The address given to Join().
  const std::string& self() const { return roster_.self().address; }
  // Tells the others that this replica takes nothing new. Its leases stand.
  void BeginLeaving();
  // Ends the heartbeat, which keeps the loop running. What is still held counts as a dead replica's.
  Task<> Leave(Call call);
  // The same without a word to the store, so the others notice only after some seconds.
  void Stop();

  // The other live replicas.
  Task<std::vector<Peer>> Peers(Call call);

  // Takes the key unless another live replica holds it. Claims on one replica share a lease, without asking the store.
  Task<Claim> Own(Call call, std::string kind, std::string key);
  // Takes the key from whoever holds it.
  Task<Ticket> Assume(Call call, std::string kind, std::string key);
  // The address of the live replica that holds the key, which may be self().
  Task<std::optional<std::string>> HolderOf(Call call, std::string kind, std::string key);

  // One of `limit` places in the whole fleet, or null if all are taken.
  Task<Ticket> TakeOneOf(Call call, std::string quota, int limit);

 private:
  // A table and a key.
  using Place = std::pair<std::string, std::string>;
  struct Lease;
  // A lease as the store has it.
  struct Found {
    // Empty if there is none.
    std::string mark;
    // The address of its replica, if that is another and alive.
    std::string holder;
    bool dead = false;
  };

  std::shared_ptr<Lease> LeaseAt(const Place& place);
  std::shared_ptr<Lease> HeldAt(const Place& place) const;
  void Release(const Lease& lease);
  Task<Found> Find(Call call, Place place);
  Task<Store::Outcome> Write(Call call, std::shared_ptr<Lease> lease, Store::Terms terms);
  Task<> SendRelease(Call call, std::string mark, Place place);
  Task<> SendReleases(Call call, std::optional<std::string> table);
  Task<> FreeDeadPlaces(Call call, std::string table);
  Task<> PutBack(Call call);
  Job KeepBeating();

  Call life_;
  Vault& vault_;
  Roster roster_;
  std::map<Place, std::weak_ptr<Lease>> leases_;
  // By mark, until the store has heard of them.
  std::map<std::string, Place> releases_;
  // The quotas that have been searched for dead replicas' places since the last beat.
  std::set<std::string> searched_;
  uint64_t serial_ = 0;
  // Tickets watch this to know whether the Leases is still there.
  std::shared_ptr<Leases*> handle_ = std::make_shared<Leases*>(this);
};

}  // namespace browserd
