#include "engine/session/persistence.h"

#include <ranges>

#include "engine/session/keeper.h"
#include "engine/session/logins.h"

namespace browserd {
namespace {

// How long a new session waits for its owner's others to save what they have.
constexpr Duration kCatchUpLimit = 5s;

}  // namespace

Task<> Persistence::Resume(const Call& call, Vault& vault, std::shared_ptr<Session> session) {
  const SessionSpec& spec = session->spec();
  if (!spec.profile->settings.persist() || spec.engine == v1::ENGINE_DESKTOP) co_return absl::OkStatus();
  std::erase_if(sessions_, [](const auto& entry) { return entry.second.expired(); });
  const std::pair key(spec.owner, spec.profile->settings.name());

  std::vector<std::shared_ptr<Keeper>> behind;
  for (auto [entry, end] = sessions_.equal_range(key); entry != end; ++entry) {
    const std::shared_ptr<Session> other = entry->second.lock();
    // A read saves before it answers, so nobody can be relying on one that is under way.
    if (other->spec().purpose != Purpose::kRead && other->logins().keeper->is_behind())
      behind.push_back(other->logins().keeper);
  }
  const Call catching_up = call.Within(kCatchUpLimit);
  for (const auto& other : behind) std::ignore = co_await other->Flush(catching_up);

  const auto keeper = std::make_shared<Keeper>(*session, SavedLogins(vault, spec.owner));
  session->logins().MarkHeld();
  const absl::Status restored = co_await keeper->Restore(call);
  if (!restored.ok()) {
    session->workspace().interceptor.delay = nullptr;
    co_return WithContext(restored, "this browser's saved logins could not be loaded");
  }
  session->logins().keeper = keeper;
  sessions_.emplace(key, session);
  call.loop().Spawn(Keeper::Keep(keeper, session));
  co_return absl::OkStatus();
}

Job Persistence::AwaitLastSaves(Loop& loop) {
  const Call call(loop);
  for (const auto& weak : std::vector(std::from_range, sessions_ | std::views::values)) {
    if (const auto session = weak.lock(); session && !session->life().Check().ok())
      std::ignore = co_await AwaitSaved(call, session);
  }
}

Task<> AwaitSaved(const Call& call, std::shared_ptr<Session> session) {
  if (!session || !session->logins().keeper) co_return absl::OkStatus();
  co_return co_await session->logins().keeper->Flush(call);
}

}  // namespace browserd
