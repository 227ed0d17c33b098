#include "engine/session/keeper.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include "engine/page/cookie_jar.h"
#include "engine/page/origin_storage.h"
#include "engine/session/logins.h"
#include "policy/login_merge.h"
#include "policy/url.h"

namespace browserd {
namespace {

constexpr Duration kLeastPause = 1s;
constexpr Duration kPauseAfterFailure = 5s;
// A session with much to copy spends no more than a twentieth of its time on that.
constexpr int kPauseFactor = 20;
constexpr Duration kOriginLimit = 5s;
constexpr Duration kCopyLimit = 10s;
constexpr Duration kStoreLimit = 10s;

}  // namespace

Keeper::Keeper(Session& session, SavedLogins saved)
    : session_(session), window_(*session.workspace().windows().front()), saved_(std::move(saved)) {}

Task<> Keeper::Restore(const Call& call) {
  CO_ASSIGN_OR_RETURN(SavedLogins::Persisted stored,
                      co_await saved_.BeginPersisting(call, session_.profile().settings.name()));
  generation_ = std::move(stored.generation);
  stored.state.KeepWithin(session_.egress());
  CO_ASSIGN_OR_RETURN(known_, co_await WriteCookies(call, window_.context(), stored.state));
  unrestored_ = std::move(stored.state.origins);

  to_pages_ = window_.context().events().Subscribe([this](const PageEvent& event) {
    if (event.method == "Page.frameNavigated") {
      const std::string origin = StorageOriginOf(event.page, At(event.params, "frame"));
      if (!origin.empty() && visited_.size() < kMaxStateOrigins) visited_.insert(origin);
    }
    if (event.method == "Page.frameNavigated" || event.method == "Network.loadingFinished") Touch();
  });
  if (unrestored_.empty()) co_return absl::OkStatus();
  Interceptor& interceptor = session_.workspace().interceptor;
  interceptor.delay = [this](const PageEvent& event, Interceptor::Resume resume) {
    return Delay(event, std::move(resume));
  };
  co_return co_await session_.workspace().Configure(call, interceptor.Setup());
}

bool Keeper::Delay(const PageEvent& event, Interceptor::Resume resume) {
  const std::string origin = OriginOf(StringAt(event.params, "request", "url"));
  const std::shared_ptr<Tab> tab = session_.workspace().tabs.Of(event.page);
  if (!unrestored_.contains(origin) || !tab || tab->window.get() != &window_) return false;
  if (!session_.life().Check().ok()) return true;
  const bool first = !waiting_.contains(origin);
  waiting_[origin].emplace_back([resume = std::move(resume), page = tab->page, channel = event.channel,
                                 params = event.params] { resume({*page, channel, "Fetch.requestPaused", params}); });
  if (first) session_.life().loop().Spawn(RestoreOrigin(shared_from_this(), session_.shared_from_this(), origin));
  return true;
}

Job Keeper::RestoreOrigin(std::shared_ptr<Keeper> self, std::shared_ptr<Session> session, std::string origin) {
  if (self->unrestored_.contains(origin)) {
    const Json stored = self->unrestored_.at(origin);
    const absl::Status written =
        co_await OriginStorage(self->window_.context()).Write(session->life().Within(3 * kCopyLimit), origin, stored);
    if (!written.ok()) {
      // The page would otherwise open as if nobody had logged in.
      session->Close("error",
                     Error(code::kEngineError,
                           absl::StrCat("the saved storage of ", origin, " could not be restored: ", written.message()),
                           "not_restored"));
      self->waiting_.clear();
      co_return;
    }
    self->known_.origins[origin] = stored;
    self->unrestored_.erase(origin);
  }
  for (const auto& resume : std::exchange(self->waiting_[origin], {})) resume();
  self->waiting_.erase(origin);
}

void Keeper::NoteReplaced(const Lease& window, const std::string& origin) {
  if (&window != &window_) return;
  if (auto stored = unrestored_.extract(origin)) known_.origins[origin] = std::move(stored.mapped());
  visited_.insert(origin);
}

std::map<std::string, Json> Keeper::UnrestoredIn(const Lease& window) const {
  return &window == &window_ ? unrestored_ : std::map<std::string, Json>();
}

void Keeper::Touch() {
  ++touches_;
  changed_.Emit();
}

Task<> Keeper::Flush(const Call& call) {
  const auto self = shared_from_this();
  const int64_t needed = urgent_ = touches_ + 1;
  Touch();
  CO_RETURN_IF_ERROR(co_await call.Until(changed_, [&] { return finished_ || covered_ >= needed; }));
  co_return outcome_;
}

Job Keeper::Keep(std::shared_ptr<Keeper> self, std::shared_ptr<Session> session) {
  const Call& life = session->life();
  Duration pause = kLeastPause;
  const auto is_due = [&] { return self->touches_ > self->covered_ || !self->outcome_.ok(); };
  const auto is_urgent = [&] { return self->urgent_ > self->covered_; };
  while ((co_await life.Until(self->changed_, is_due)).ok() &&
         (co_await life.UntilOr(life.now() + pause, self->changed_, is_urgent)).ok() && life.Check().ok()) {
    const Instant began = life.now();
    co_await self->Checkpoint();
    pause = std::max(self->outcome_.ok() ? kLeastPause : kPauseAfterFailure, kPauseFactor * (life.now() - began));
  }
  co_await self->Checkpoint();
  self->waiting_.clear();
  self->to_pages_.reset();
  self->finished_ = true;
  self->changed_.Emit();
}

Job Keeper::Checkpoint() {
  const int64_t covering = touches_;
  const absl::Status saved = co_await Guard(Save());
  if (!saved.ok() && outcome_.ok())
    session_.Note("persist.failed", {{"code", CodeOf(saved)}, {"error", saved.message()}});
  outcome_ = saved.ok() ? saved : WithContext(saved, "the session's logins could not be saved");
  covered_ = covering;
  changed_.Emit();
}

// Gives those that could not be read, which must not cost the others their save.
asio::awaitable<std::set<std::string>> Keeper::ReadOrigins(const Call& call, std::set<std::string> origins,
                                                           LoginState& state) {
  OriginStorage storage(window_.context());
  std::vector<std::string> skipped;
  for (const std::string& origin : std::exchange(origins, {})) {
    if (unrestored_.contains(origin)) continue;
    absl::StatusOr<Json> stored = co_await storage.Read(call.Within(kOriginLimit), origin, nullptr, skipped);
    if (!stored.ok()) {
      origins.insert(origin);
      continue;
    }
    // It belongs to one tab.
    stored->erase("sessionStorage");
    state.origins[origin] = *std::move(stored);
  }
  co_return origins;
}

Task<> Keeper::Save() {
  const auto is_erased = [this] { return ReasonOf(session_.life().Check()) == "erased"; };
  if (is_erased()) co_return absl::OkStatus();
  // Not the session's own call, which has ended by the last save.
  const Call call(session_.life().loop());
  std::set<std::string> origins = std::exchange(visited_, {});
  for (const auto& page : window_.context().pages()) {
    const DomainList site = DomainList::SiteOf(page->navigation().url());
    for (const auto& [id, frame] : page->frames().all()) {
      if (site.Contains(ParsePageUrl(frame->origin()).value_or(Url()).server.host)) visited_.insert(frame->origin());
    }
  }
  origins.insert_range(visited_);
  // Until they are stored, the next save must look at them again.
  const absl::Cleanup look_again = [&] { visited_.insert_range(origins); };

  CO_ASSIGN_OR_RETURN(LoginState now, co_await ReadCookies(call.Within(kCopyLimit), window_.context()));
  const std::set<std::string> unread = co_await ReadOrigins(call.Within(kCopyLimit), origins, now);
  now.DropHolding(session_.logins().password_masks());
  if (is_erased()) co_return absl::OkStatus();
  if (HasChanges(known_, now)) {
    const auto merge = [&](LoginState& stored) { MergeChanges(known_, now, CookieTimeNow(), stored); };
    CO_RETURN_IF_ERROR(co_await saved_.EditPersisted(call.Within(kStoreLimit), session_.profile().settings.name(),
                                                     generation_, merge));
  }
  known_.cookies = std::move(now.cookies);
  for (auto& [origin, stored] : now.origins) known_.origins[origin] = std::move(stored);
  origins.clear();
  for (const std::string& origin : unread) {
    if (unreadable_.insert(origin).second)
      session_.Note("persist.failed", {{"origin", origin}, {"error", "its storage could not be read"}});
  }
  co_return absl::OkStatus();
}

}  // namespace browserd
