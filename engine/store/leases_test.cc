#include "engine/store/leases.h"

#include <absl/strings/str_cat.h>

#include "engine/store/store_fixture.h"

namespace browserd::testing {
namespace {

class Fleet : public StoreFixture {
 protected:
  struct Replica {
    Replica(Loop& loop, std::unique_ptr<Vault> opened) : vault(std::move(opened)), leases(loop, *vault) {}

    std::unique_ptr<Vault> vault;
    Leases leases;
  };

  Fleet() { valkey.emplace(); }

  ~Fleet() override {
    for (Replica& replica : replicas) {
      replica.leases.Stop();
      replica.vault->Stop();
    }
    loop.io().restart();
    loop.io().run();
  }

  Leases& Join(const std::string& address) {
    Leases& leases = replicas.emplace_back(loop, Open()).leases;
    Must(leases.Join(call, address));
    return leases;
  }

  Leases::Claim Own(Leases& leases, const std::string& key = "k") { return Must(leases.Own(call, "session", key)); }
  std::optional<std::string> HolderOf(Leases& leases) { return Must(leases.HolderOf(call, "session", "k")); }
  Leases::Ticket Take(Leases& leases, int limit) { return Must(leases.TakeOneOf(call, "runs", limit)); }
  Valkey& server() { return *valkey; }  // NOLINT(bugprone-unchecked-optional-access): started above.

  std::list<Replica> replicas;
};

TEST_F(Fleet, ALoneServerKeepsLeasesInMemory) {
  valkey.reset();
  Leases& alone = Join("a:1");
  Leases::Ticket ticket = Own(alone).ticket;
  EXPECT_EQ(Own(alone).ticket, ticket);
  EXPECT_EQ(Must(alone.Assume(call, "session", "k")), ticket);
  EXPECT_EQ(HolderOf(alone), "a:1");
  ticket.reset();
  EXPECT_EQ(HolderOf(alone), std::nullopt);

  ticket = Take(alone, 1);
  EXPECT_TRUE(ticket);
  EXPECT_FALSE(Take(alone, 1));
  EXPECT_TRUE(Must(alone.TakeOneOf(call, "runs2", 1)));
  ticket.reset();
  EXPECT_TRUE(Take(alone, 1));
  EXPECT_TRUE(Must(alone.Peers(call)).empty());
  EXPECT_FALSE(std::filesystem::exists(folder + "/store.sqlite"));
}

TEST_F(Fleet, ALeaseLastsUntilItsLastTicketGoes) {
  Leases& a = Join("a:1");
  Leases& b = Join("b:1");
  Leases::Ticket first = Own(a).ticket;
  Leases::Ticket second = Own(a).ticket;
  first.reset();
  const Leases::Claim refused = Own(b);
  EXPECT_FALSE(refused.ticket);
  EXPECT_EQ(refused.holder, "a:1");
  EXPECT_TRUE(Must(b.Own(call, "desktop", "k")).ticket);

  second.reset();
  Leases::Claim claim;
  ASSERT_TRUE(Until([&] { return (claim = Own(b)).ticket != nullptr; }));
  EXPECT_FALSE(claim.from_dead);
  EXPECT_EQ(HolderOf(a), "b:1");
}

TEST_F(Fleet, RacingClaimsMakeOneOwner) {
  const std::array racers = {&Join("a:1"), &Join("b:1"), &Join("c:1")};
  for (int round = 0; round < 30; ++round) {
    server().Freeze();
    std::vector<Outcome<absl::StatusOr<Leases::Claim>>> claims;
    claims.reserve(6);
    for (int at = 0; at < 6; ++at)
      claims.push_back(Start(racers.at(at % 3)->Own(call, "session", absl::StrCat(round))));
    server().Thaw();
    std::set<std::string> owners;
    for (int at = 0; at < 6; ++at) {
      ASSERT_TRUE(Until([&] { return claims[at].done(); }));
      const Leases::Claim claim = claims[at].get().value();
      owners.insert(claim.ticket ? racers.at(at % 3)->self() : claim.holder);
    }
    EXPECT_EQ(owners.size(), 1);
  }
}

TEST_F(Fleet, AReleaseDoesNotUndoTheNextClaim) {
  Leases& a = Join("a:1");
  Leases& b = Join("b:1");
  Leases::Ticket ticket;
  for (int round = 0; round < 30; ++round) {
    ticket.reset();
    const Leases::Claim claim = Own(a);
    ticket = claim.ticket;
    EXPECT_FALSE(claim.from_dead);
    EXPECT_EQ(Own(b).holder, "a:1");
  }
}

TEST_F(Fleet, AssumingTakesOverAndOutlastsTheFormerHolder) {
  Leases& a = Join("a:1");
  Leases& b = Join("b:1");
  Leases::Ticket former = Own(a).ticket;
  const Leases::Ticket taken = Must(b.Assume(call, "session", "k"));
  EXPECT_EQ(HolderOf(a), "b:1");
  former.reset();
  EXPECT_EQ(HolderOf(a), "b:1");
  EXPECT_EQ(HolderOf(b), "b:1");
}

TEST_F(Fleet, AQuotaHoldsAcrossReplicas) {
  const std::array racers = {&Join("a:1"), &Join("b:1")};
  std::vector<Leases::Ticket> held;
  {
    server().Freeze();
    std::vector<Outcome<absl::StatusOr<Leases::Ticket>>> takers;
    takers.reserve(20);
    for (int at = 0; at < 20; ++at) takers.push_back(Start(racers.at(at % 2)->TakeOneOf(call, "runs", 3)));
    server().Thaw();
    for (const auto& taker : takers) {
      ASSERT_TRUE(Until([&] { return taker.done(); }));
      if (Leases::Ticket ticket = taker.get().value()) held.push_back(std::move(ticket));
    }
  }
  EXPECT_EQ(held.size(), 3);
  held.pop_back();
  Leases::Ticket last;
  ASSERT_TRUE(Until([&] { return (last = Take(*racers[0], 3)) != nullptr; }));
  EXPECT_FALSE(Take(*racers[1], 3));
  for (int round = 0; round < 10; ++round) {
    last.reset();
    EXPECT_TRUE(last = Take(*racers[0], 3));
  }
}

TEST_F(Fleet, ADeadReplicasLeasesAndPlacesComeFree) {
  Leases& a = Join("a:1");
  Leases& b = Join("b:1");
  const std::array tickets = {Own(a).ticket, Take(a, 1)};
  a.Stop();
  EXPECT_EQ(Own(b).holder, "a:1");
  EXPECT_FALSE(Take(b, 1));

  ASSERT_TRUE(Until([&] { return !HolderOf(b); }));
  EXPECT_TRUE(Must(b.Peers(call)).empty());
  const Leases::Claim claim = Own(b);
  EXPECT_TRUE(claim.ticket && claim.from_dead);
  EXPECT_FALSE(Own(b).from_dead);
  EXPECT_TRUE(Until([&] { return Take(b, 1) != nullptr; }));
}

TEST_F(Fleet, ARestartOnTheSameAddressIsANewReplica) {
  Leases& before = Join("a:1");
  const std::array tickets = {Own(before).ticket, Own(before, "other").ticket, Take(before, 1)};
  before.Stop();
  Leases& after = Join("a:1");
  EXPECT_TRUE(Own(after).from_dead);
  EXPECT_TRUE(Own(Join("b:1"), "other").from_dead);
  EXPECT_TRUE(Take(after, 1));
}

TEST_F(Fleet, PeersSeeAReplicaLeave) {
  Leases& a = Join("a:1");
  Leases& b = Join("b:1");
  const Leases::Ticket ticket = Own(a).ticket;
  EXPECT_FALSE(Must(b.Peers(call)).at(0).leaving);
  a.BeginLeaving();
  ASSERT_TRUE(Until([&] { return Must(b.Peers(call)).at(0).leaving; }));
  EXPECT_EQ(Own(b).holder, "a:1");
  Must(a.Leave(call));
  EXPECT_TRUE(Must(b.Peers(call)).empty());
  EXPECT_TRUE(Own(b).from_dead);
}

TEST_F(Fleet, ARecordWithoutTheKeyIsNoReplica) {
  Leases& a = Join("a:1");
  Store* const store = Must(replicas.front().vault->Opened(call));
  Must(store->Put(call, "replicas", "elsewhere:1", Must(store->Get(call, "replicas", "a:1")).value_or(""), {}));
  EXPECT_TRUE(Must(a.Peers(call)).empty());
}

TEST_F(Fleet, WhatIsHeldOutlastsAStoreThatRestartsEmpty) {
  Leases& a = Join("a:1");
  Leases& b = Join("b:1");
  const std::array tickets = {Own(a).ticket, Take(a, 1)};
  server().Stop();
  EXPECT_EQ(Own(a).ticket, tickets[0]);
  EXPECT_EQ(HolderOf(a), "a:1");
  EXPECT_THAT(Finish(a.Own(call, "session", "new")), HasCode("store_unavailable"));
  EXPECT_THAT(Finish(b.Own(call, "session", "k")), HasCode("store_unavailable"));
  EXPECT_THAT(Finish(b.TakeOneOf(call, "runs", 1)), HasCode("store_unavailable"));

  // Asked before the holder has had a chance to put it back.
  server().Restart();
  EXPECT_EQ(Own(b).holder, "a:1");
  EXPECT_FALSE(Take(b, 1));
  EXPECT_TRUE(Own(b, "new").ticket);
}

TEST_F(Fleet, WhatWasReleasedDuringAnOutageComesFree) {
  Leases& a = Join("a:1");
  Leases& b = Join("b:1");
  std::array tickets = {Own(a).ticket, Take(a, 1)};
  server().Save();
  server().Stop();
  tickets = {};
  EXPECT_THAT(Finish(a.Peers(call)), HasCode("store_unavailable"));
  server().Restart();
  EXPECT_TRUE(Until([&] { return Own(b).ticket && Take(b, 1); }));
}

TEST_F(Fleet, AReplicaThatWasTakenForDeadYieldsWhatItLost) {
  Leases& a = Join("a:1");
  Leases& b = Join("b:1");
  const std::array tickets = {Own(a).ticket, Own(a, "kept").ticket};
  const Leases::Ticket taken = Must(b.Assume(call, "session", "k"));
  server().Run({"HDEL", "browserd:values:replicas", "a:1"});
  EXPECT_TRUE(Until([&] { return Own(a).holder == "b:1"; }));
  EXPECT_EQ(Own(b, "kept").holder, "a:1");
}

}  // namespace
}  // namespace browserd::testing
