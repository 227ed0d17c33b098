// What must hold on SQLite and on Valkey alike.

#include <absl/strings/str_cat.h>

#include <boost/asio/co_spawn.hpp>

#include "engine/store/data_folder.h"
#include "engine/store/store_fixture.h"

namespace browserd::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using std::string_literals::operator""s;
using enum Store::Outcome::Kind;
using Strings = std::vector<std::string>;

class AnyStore : public StoreFixture, public ::testing::WithParamInterface<std::string> {
 protected:
  AnyStore() {
    if (GetParam() == "Valkey") valkey.emplace();
    Reopen();
  }

  void Reopen() {
    vault.reset();
    vault = Open();
    store = Must(vault->Opened(call));
  }

  Store::Outcome Put(const std::string& key, const std::string& value, const Store::Terms& terms = {}) {
    return Must(store->Put(call, "t", key, value, terms));
  }
  std::optional<std::string> Get(const std::string& key) { return Must(store->Get(call, "t", key)); }
  Strings Keys() { return Must(store->Keys(call, "t")); }
  Strings Values(const Store::Range& range = {}) {
    Strings values;
    for (const Store::Entry& entry : Must(store->Scan(call, "t", range))) values.push_back(entry.value);
    return values;
  }

  void Save(const Owner& owner, const std::string& name, const std::string& value, Drawer drawer = Drawer::kStates) {
    Must(vault->Put(call, drawer, owner, name, value));
  }
  std::optional<std::string> Saved(const Owner& owner, const std::string& name, Drawer drawer = Drawer::kStates) {
    return Must(vault->Get(call, drawer, owner, name));
  }
  std::string Sealed(const Owner& owner, const std::string& name) {
    return Must(store->Get(call, TableName("states", owner), name)).value_or("");
  }

  std::unique_ptr<Vault> vault;
  Store* store = nullptr;
};

INSTANTIATE_TEST_SUITE_P(On, AnyStore, ::testing::Values("Sqlite", "Valkey"), [](auto info) { return info.param; });

TEST_P(AnyStore, KeepsAnyBytesAcrossARestart) {
  const std::string odd = "a\0\r\n\xff'\"é"s;
  const std::string large(5'000'000, 'x');
  EXPECT_EQ(Put(odd, "first").kind, kAdded);
  EXPECT_EQ(Put(odd, odd).kind, kReplaced);
  Put("", "");
  Put("large", large);
  Reopen();
  EXPECT_EQ(Get(odd), odd);
  EXPECT_EQ(Get(""), "");
  EXPECT_TRUE(Get("large") == large);
  EXPECT_EQ(Get("a"), std::nullopt);
  EXPECT_EQ(Must(store->Get(call, "t\0"s, odd)), std::nullopt);
}

TEST_P(AnyStore, ReplacesOnlyTheExpectedValue) {
  EXPECT_EQ(Put("k", "0", {.must_exist = true}).kind, kTaken);
  EXPECT_EQ(Put("k", "1", {.replaces = ""}).kind, kAdded);
  const Store::Outcome refused = Put("k", "2", {.replaces = ""});
  EXPECT_EQ(refused.kind, kTaken);
  EXPECT_EQ(refused.holder, "1");
  EXPECT_EQ(Put("k", "3", {.replaces = "1", .must_exist = true}).kind, kReplaced);
  EXPECT_EQ(Get("k"), "3");
}

TEST_P(AnyStore, RefusesOrMakesRoomWhenFull) {
  Put("a", "", {.life = 9min, .capacity = 2});
  Put("b", "", {.life = 5min, .capacity = 2});
  EXPECT_EQ(Put("c", "", {.capacity = 2}).kind, kFull);
  EXPECT_EQ(Put("a", "new", {.life = 9min, .capacity = 2}).kind, kReplaced);
  EXPECT_EQ(Put("c", "", {.capacity = 2, .makes_room = true}).kind, kAdded);
  EXPECT_THAT(Keys(), ElementsAre("a", "c"));
}

TEST_P(AnyStore, TreatsAnExpiredEntryAsDeleted) {
  Put("lasting", "1");
  Put("brief", "2", {.life = 20ms});
  ASSERT_TRUE(Until([&] { return !Get("brief"); }));
  EXPECT_THAT(Keys(), ElementsAre("lasting"));
  EXPECT_THAT(Values(), ElementsAre("1"));
  EXPECT_EQ(Must(store->Delete(call, "t", {"brief"}, std::nullopt)), 0);
  EXPECT_EQ(Put("brief", "3", {.capacity = 2, .replaces = ""}).kind, kAdded);
}

TEST_P(AnyStore, ScansInByteOrderBothWays) {
  for (const char* key : {"b", "\xff", "a", "10", "9", "B"}) Put(key, key);
  EXPECT_THAT(Keys(), ElementsAre("10", "9", "B", "a", "b", "\xff"));
  EXPECT_THAT(Values({.past = "9", .limit = 2}), ElementsAre("B", "a"));
  EXPECT_THAT(Values({.limit = 2, .backwards = true}), ElementsAre("\xff", "b"));
  EXPECT_THAT(Values({.past = "B", .backwards = true}), ElementsAre("9", "10"));
  EXPECT_THAT(Values({.past = "\xff"}), IsEmpty());
}

TEST_P(AnyStore, AppendsInOrderAndDropsTheOldest) {
  Must(store->Append(call, "t", {"1", "2", "3"}, {.capacity = 4}));
  Must(store->Append(call, "t", {}, {.capacity = 4}));
  Must(store->Append(call, "t", {"4", "5"}, {.capacity = 4}));
  EXPECT_THAT(Values(), ElementsAre("2", "3", "4", "5"));
  const std::string last = Keys().back();
  Must(store->Drop(call, "t"));
  Must(store->Append(call, "t", Strings(10'000, "6"), {}));
  EXPECT_THAT(Values({.past = last}), SizeIs(10'000));
}

TEST_P(AnyStore, DeletesOnlyWhatHoldsTheValue) {
  Put("a", "mine");
  Put("b", "theirs");
  Put("c", "");
  EXPECT_EQ(Must(store->Delete(call, "t", {"a", "b", "none"}, "mine")), 1);
  EXPECT_EQ(Must(store->Delete(call, "t", {"b", "c"}, "")), 1);
  EXPECT_EQ(Must(store->Delete(call, "t", {}, std::nullopt)), 0);
  EXPECT_THAT(Keys(), ElementsAre("b"));
}

TEST_P(AnyStore, LosesNoSumOrEditBetweenTwoServers) {
  const auto other = Open();
  const auto lengthen = [](const std::optional<std::string>& present) { return present.value_or("") + "x"; };
  std::vector<Outcome<absl::Status>> edits;
  std::vector<Outcome<absl::StatusOr<double>>> sums;
  for (int round = 0; round < 10; ++round) {
    for (Vault* each : {vault.get(), other.get()}) {
      sums.push_back(Start(Must(each->Opened(call))->Add(call, "t", "spend", 0.25, 1min)));
      edits.push_back(Start(each->Update(call, Drawer::kStates, ann, "s", lengthen)));
    }
  }
  for (const auto& edit : edits) EXPECT_TRUE(Until([&] { return edit.done(); }) && edit.get().ok()) << edit.get();
  for (const auto& sum : sums) EXPECT_TRUE(Until([&] { return sum.done(); }));
  EXPECT_EQ(Saved(ann, "s"), std::string(20, 'x'));
  EXPECT_EQ(Must(store->Add(call, "t", "spend", 1e-7, 1min)), 5 + 1e-7);
}

TEST_P(AnyStore, FailsOnceStoppedOrCancelled) {
  EXPECT_THAT(Finish(store->Get(call.Within(0ms), "t", "k")), HasCode("timeout"));
  vault->Stop();
  EXPECT_THAT(Finish(store->Get(call, "t", "k")), HasCode("store_unavailable"));
  EXPECT_TRUE(Until([&] { return Settle(), loop.io().stopped(); })) << "the store keeps the loop running";
}

TEST_P(AnyStore, KeepsOwnersAndDrawersApart) {
  const std::vector<Owner> owners = {{"a", "b"}, {"ab", ""}, {"a", "b,"}, {"a,1:b", ""}, {"a", "b\0"s}, {"a", "B"}};
  for (size_t at = 0; at < owners.size(); ++at) Save(owners[at], "s", absl::StrCat(at));
  for (size_t at = 0; at < owners.size(); ++at) EXPECT_EQ(Saved(owners[at], "s"), absl::StrCat(at));
  EXPECT_EQ(Saved(owners[0], "s", Drawer::kCredentials), std::nullopt);
  EXPECT_THAT(Must(vault->Names(call, Drawer::kStates, owners[0])), ElementsAre("s"));
  EXPECT_TRUE(Must(vault->Delete(call, Drawer::kStates, owners[0], "s")));
  EXPECT_FALSE(Must(vault->Delete(call, Drawer::kStates, owners[0], "s")));
  EXPECT_EQ(Saved(owners[1], "s"), "1");
}

TEST_P(AnyStore, RefusesAValueThatWasMovedOrChanged) {
  const Owner bob{"shop", "bob"};
  Save(ann, "s", "cookie");
  std::string sealed = Sealed(ann, "s");
  Must(store->Put(call, TableName("states", bob), "s", sealed, {}));
  Must(store->Put(call, TableName("states", ann), "renamed", sealed, {}));
  Must(store->Put(call, TableName("replays", ann), "s", sealed, {}));
  sealed[30] ^= 1;
  Must(store->Put(call, TableName("states", ann), "s", sealed, {}));
  EXPECT_EQ(ReasonOf(Finish(vault->Get(call, Drawer::kStates, bob, "s")).status()), "damaged");
  EXPECT_EQ(ReasonOf(Finish(vault->Get(call, Drawer::kStates, ann, "renamed")).status()), "damaged");
  EXPECT_EQ(ReasonOf(Finish(vault->Get(call, Drawer::kReplays, ann, "s")).status()), "damaged");
  EXPECT_EQ(ReasonOf(Finish(vault->Get(call, Drawer::kStates, ann, "s")).status()), "damaged");
  Save(ann, "s", "mended");
  EXPECT_EQ(Saved(ann, "s"), "mended");
}

TEST_P(AnyStore, KeepsDrawersWithinTheirLimits) {
  for (int count = 0; count <= 200; ++count) {
    const std::string name = absl::StrCat(1000 + count);
    Save(ann, name, "", Drawer::kReplays);
    const absl::Status saved = Finish(vault->Put(call, Drawer::kStates, ann, name, ""));
    EXPECT_EQ(saved.message(), count < 100 ? "" : "a user may have at most 100 saved states; delete one first");
  }
  Save(ann, "1000", "replaced");
  const Strings replays = Must(vault->Names(call, Drawer::kReplays, ann));
  ASSERT_THAT(replays, SizeIs(200));
  EXPECT_EQ(replays.front(), "1001");

  Save(ann, "c", std::string(65'536, 'x'), Drawer::kCredentials);
  EXPECT_THAT(Finish(vault->Put(call, Drawer::kCredentials, ann, "c", std::string(65'537, 'y'))),
              HasCode("invalid_argument"));
  EXPECT_EQ(Saved(ann, "c", Drawer::kCredentials), std::string(65'536, 'x'));
}

TEST_P(AnyStore, BoundsTheLoginsOfAllOfAnAgentsUsers) {
  Agents agents = {{"shop", {.max_logins_mb = 1}}};
  vault->UseAgents(agents);
  const Owner bob{"shop", "bob"};
  const auto put = [&](const Owner& owner, Drawer drawer, size_t bytes) {
    return ReasonOf(Finish(vault->Put(call, drawer, owner, "s", std::string(bytes, 'x'))));
  };
  const size_t overhead = Store::kEntryBytes + vault->sealer().Seal("", "").size();
  const size_t half = (size_t{1} << 19U) - overhead;
  Save(ann, "s", std::string(half, 'x'));
  EXPECT_EQ(put(bob, Drawer::kPersisted, half + 1), "logins_full");
  EXPECT_EQ(put(bob, Drawer::kPersisted, half), "");
  EXPECT_EQ(put(bob, Drawer::kCredentials, 0), "logins_full");
  EXPECT_EQ(put(ann, Drawer::kStates, half + 1), "logins_full");
  EXPECT_EQ(Saved(ann, "s").value_or("").size(), half);
  EXPECT_EQ(put(bob, Drawer::kReplays, 100), "");
  EXPECT_EQ(put({"other", "bob"}, Drawer::kStates, half), "");

  // Past a limit that was lowered, what does not grow can still be saved.
  agents["shop"].max_logins_mb = 0;
  EXPECT_EQ(put(ann, Drawer::kStates, half), "");
  EXPECT_EQ(put(ann, Drawer::kStates, 10), "");
  agents["shop"].max_logins_mb = 1;
  EXPECT_TRUE(Must(vault->Delete(call, Drawer::kStates, ann, "s")));
  Must(vault->EraseAll(call, bob));
  EXPECT_EQ(put(bob, Drawer::kStates, 2 * half + overhead + 1), "logins_full");
  EXPECT_EQ(put(bob, Drawer::kStates, 2 * half + overhead), "");
}

TEST_P(AnyStore, StoresNoPlainTextAndErasesEveryByteOfOneUser) {
  const Owner leaver{"shop", "the-one-who-leaves"};
  for (int drawer = 0; drawer <= std::to_underlying(Drawer::kResults); ++drawer) {
    Save(leaver, "s", "planted-secret", static_cast<Drawer>(drawer));
  }
  const std::string earlier = Sealed(leaver, "s");
  Save(leaver, "s", "planted-secret" + std::string(100'000, 'x'));
  const std::string later = Sealed(leaver, "s").substr(50'000, 32);
  Save(ann, "s", "stays");
  std::string bytes = StoredBytes();
  ASSERT_TRUE(bytes.contains(leaver.user));
  EXPECT_FALSE(bytes.contains("planted-secret"));

  Must(vault->EraseAll(call, leaver));
  bytes = StoredBytes();
  for (const std::string& trace : {leaver.user, earlier, later}) EXPECT_FALSE(bytes.contains(trace));
  EXPECT_EQ(Saved(ann, "s"), "stays");
}

TEST_P(AnyStore, DoesNotBringBackWhatWasErasedDuringAnEdit) {
  Save(ann, "s", "old ");
  const std::string table = TableName("states", ann);
  Must(vault->Update(call, Drawer::kStates, ann, "s", [&](const std::optional<std::string>& present) {
    if (present) asio::co_spawn(loop.io(), store->Drop(call, table), [](const auto&, const auto&) {});
    return present.value_or("") + "new";
  }));
  EXPECT_EQ(Saved(ann, "s"), "new");
}

// For a store that every operation must refuse for `reason`.
#define EXPECT_REFUSED(refusing, reason)                                                          \
  EXPECT_EQ(ReasonOf(Finish((refusing)->Get(call, Drawer::kStates, ann, "s")).status()), reason); \
  EXPECT_EQ(ReasonOf(Finish((refusing)->Put(call, Drawer::kStates, ann, "s", "other"))), reason); \
  EXPECT_EQ(ReasonOf(Finish((refusing)->EraseAll(call, ann))), reason)

TEST_P(AnyStore, AWrongKeyIsNamedAndOverwritesNothing) {
  Save(ann, "s", "cookie");
  const std::string sealed = Sealed(ann, "s");
  SetVariable("BROWSERD_SECRET_KEY", MakeSecretKey());
  const auto wrong = Open();
  EXPECT_REFUSED(wrong, "wrong_key");
  EXPECT_THAT(Finish(wrong->Opened(call)).status().message(), HasSubstr("BROWSERD_SECRET_KEY"));
  SetVariable("BROWSERD_SECRET_KEY", kSecretKey);
  Reopen();
  EXPECT_EQ(Sealed(ann, "s"), sealed);
  EXPECT_EQ(Saved(ann, "s"), "cookie");
}

TEST_P(AnyStore, ANewerFormatIsRefusedUntouched) {
  Save(ann, "s", "cookie");
  const std::string sealed = Sealed(ann, "s");
  Must(store->Put(call, "label", "label", "2 anything", {}));
  const auto older = Open();
  EXPECT_REFUSED(older, "newer_format");
  EXPECT_EQ(Must(store->Get(call, "label", "label")), "2 anything");
  EXPECT_EQ(Sealed(ann, "s"), sealed);

  // A server that was already running notices too.
  Skip(1min);
  EXPECT_REFUSED(vault, "newer_format");
}

}  // namespace
}  // namespace browserd::testing
