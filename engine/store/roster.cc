#include "engine/store/roster.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "engine/base/log.h"
#include "engine/base/random.h"

namespace browserd {
namespace {

constexpr const char* kTable = "replicas";
constexpr auto kRecordLife = 5s;
// Long enough for every replica to reconnect, beat and put its leases back.
constexpr auto kSettling = 2500ms;

// Records are sealed, so that being able to write to the store is not enough to be sent other people's calls.
std::string Purpose(std::string_view address) { return absl::StrCat("replica ", address); }

}  // namespace

Roster::Roster(Vault& vault) : vault_(vault), self_{.id = RandomToken(8)} {}

// Gives whether the record was still there.
Task<bool> Roster::Renew(Call call) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  if (withdrawn_) co_return true;
  const std::string record = vault_.sealer().Seal(Purpose(self_.address), (self_.leaving ? "-" : "+") + self_.id);
  CO_ASSIGN_OR_RETURN(const Store::Outcome outcome,
                      co_await store->Put(call, kTable, self_.address, record, {.life = kRecordLife}));
  co_return outcome.kind == Store::Outcome::kReplaced;
}

Task<> Roster::Beat(Call call) {
  const absl::StatusOr<bool> kept = co_await Renew(call);
  CO_RETURN_IF_ERROR(call.Check());
  if (!kept.ok()) {
    if (!std::exchange(failing_, true)) Log(spdlog::level::err, "store.down", {{"error", kept.status().message()}});
    co_return kept.status();
  }
  if ((std::exchange(recorded_, true) && !*kept) || failing_) {
    ++lapses_;
    settled_at_ = call.now() + kSettling;
  }
  if (std::exchange(failing_, false)) Log(spdlog::level::info, "store.back");
  co_return absl::OkStatus();
}

Task<> Roster::Withdraw(Call call) {
  withdrawn_ = true;
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  CO_ASSIGN_OR_RETURN(const auto record, co_await store->Get(call, kTable, self_.address));
  // A successor may have the address by now.
  if (!record || !vault_.sealer().Open(Purpose(self_.address), *record).value_or("").ends_with(self_.id)) {
    co_return absl::OkStatus();
  }
  co_return (co_await store->Delete(call, kTable, {self_.address}, record)).status();
}

Task<std::vector<Roster::Replica>> Roster::Read(Call call) {
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  CO_ASSIGN_OR_RETURN(const std::vector<Store::Entry> entries, co_await store->Scan(call, kTable, {}));
  seen_.clear();
  for (const auto& [address, sealed] : entries) {
    if (const auto record = vault_.sealer().Open(Purpose(address), sealed)) {
      seen_.push_back({address, record->substr(1), record->starts_with('-')});
    }
  }
  seen_at_ = call.now();
  co_return seen_;
}

bool Roster::SeenLately(const Replica& replica, Instant now) const {
  return now < seen_at_ + kBeatEvery / 2.0 &&
         std::ranges::any_of(
             seen_, [&](const Replica& seen) { return seen.id == replica.id && seen.address == replica.address; });
}

Task<> Roster::Settled(Call call) {
  CO_RETURN_IF_ERROR(co_await Beat(call));
  co_return co_await call.Sleep(settled_at_ - call.now());
}

}  // namespace browserd
