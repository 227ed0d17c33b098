#include "engine/commands/states.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "engine/commands/handlers.h"
#include "engine/page/cookie_jar.h"
#include "engine/page/origin_storage.h"
#include "engine/session/keeper.h"
#include "engine/session/logins.h"
#include "engine/session/saved_logins.h"
#include "policy/storage_state.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr std::string_view kDefaultName = "default";
constexpr Duration kOriginLimit = 10s;
constexpr size_t kMaxSkipped = 50;

v1::StateResult Summary(const LoginState& state, const std::vector<std::string>& skipped) {
  v1::StateResult result;
  result.set_cookies(static_cast<int>(state.cookies.size()));
  result.set_origins(static_cast<int>(state.origins.size()));
  for (const std::string& what : skipped | std::views::take(kMaxSkipped)) result.add_skipped(what);
  return result;
}

Task<LoginState> Take(Scope& scope, std::vector<std::string>& skipped) {
  CO_RETURN_IF_ERROR(RefuseOnDesktop(scope, "saved state"));
  const std::shared_ptr<Lease> window = scope.tab->window;
  const Logins& logins = scope.session().logins();
  CO_ASSIGN_OR_RETURN(LoginState state, co_await ReadCookies(scope.call, window->context()));
  if (logins.keeper) state.origins = logins.keeper->UnrestoredIn(*window);
  OriginStorage storage(window->context());
  for (const std::string& origin : logins.OriginsSeenIn(*window)) {
    absl::StatusOr<Json> stored =
        co_await storage.Read(scope.call.Within(kOriginLimit), origin, &scope.page(), skipped);
    CO_RETURN_IF_ERROR(scope.call.Check());
    if (stored.ok()) {
      state.origins[origin] = *std::move(stored);
    } else {
      skipped.push_back(absl::StrCat(origin, ": its storage could not be read: ", stored.status().message()));
    }
  }
  skipped.append_range(state.DropHolding(logins.password_masks()));
  state.DropExpired(CookieTimeNow());
  CO_RETURN_IF_ERROR(CheckStateSize(state));
  co_return state;
}

// A cookie that was left from another login to the same site could mix two accounts.
Task<> ReplaceCookies(const Call& call, const Context& jar, LoginState& state, std::vector<std::string>& skipped) {
  const auto host_of = [](const Json& cookie) {
    return std::string(absl::StripPrefix(StringAt(cookie, "domain"), "."));
  };
  const std::set<std::string> hosts(std::from_range,
                                    state.cookies | std::views::values | std::views::transform(host_of));
  CO_ASSIGN_OR_RETURN(LoginState stale, co_await ReadCookies(call, jar));
  std::erase_if(stale.cookies, [&](const auto& entry) { return !hosts.contains(host_of(entry.second)); });
  for (auto& [key, cookie] : stale.cookies) cookie["expires"] = 1;
  CO_RETURN_IF_ERROR(co_await WriteCookies(call, jar, stale));

  CO_ASSIGN_OR_RETURN(const LoginState held, co_await WriteCookies(call, jar, state));
  std::erase_if(state.cookies, [&](const auto& entry) {
    if (held.cookies.contains(entry.first)) return false;
    skipped.push_back(
        absl::StrCat("the cookie ", Quote(StringAt(entry.second, "name")), ", which the browser refused"));
    return true;
  });
  co_return absl::OkStatus();
}

Task<v1::StateResult> Put(Scope& scope, LoginState state) {
  CO_RETURN_IF_ERROR(RefuseOnDesktop(scope, "saved state"));
  CO_RETURN_IF_ERROR(scope.session().RefuseAfterFallback("saved state"));
  std::vector<std::string> skipped = state.KeepWithin(scope.session().egress());
  if (!skipped.empty() && state == LoginState()) {
    co_return Error(code::kDomainNotAllowed, "all of the state is for hosts outside allowedDomains");
  }
  const std::shared_ptr<Lease> window = scope.tab->window;
  OriginStorage storage(window->context());
  for (const auto& [origin, stored] : state.origins)
    CO_RETURN_IF_ERROR(co_await storage.Try(scope.call, origin, stored));

  Logins& logins = scope.session().logins();
  logins.MarkHeld();
  CO_RETURN_IF_ERROR(co_await ReplaceCookies(scope.call, window->context(), state, skipped));
  for (const auto& [origin, stored] : state.origins) {
    CO_RETURN_IF_ERROR(co_await storage.Write(scope.call, origin, stored));
    logins.NoteOrigin(window, origin);
    if (logins.keeper) logins.keeper->NoteReplaced(*window, origin);
    logins.awaited_arrivals.erase(origin);
    const Json& items = At(stored, "sessionStorage");
    if (items.empty()) continue;
    if (logins.awaited_arrivals.size() == kMaxStateOrigins)
      logins.awaited_arrivals.erase(logins.awaited_arrivals.begin());
    CO_ASSIGN_OR_RETURN(Subscription waiting, co_await WriteSessionStorage(scope.call, scope.tab->page, origin, items));
    logins.awaited_arrivals[origin] = std::move(waiting);
  }
  v1::StateResult result = Summary(state, skipped);
  result.set_loaded(true);
  co_return result;
}

Task<v1::StateResult> Save(Scope& scope, const std::string& name) {
  std::vector<std::string> skipped;
  CO_ASSIGN_OR_RETURN(LoginState state, co_await Take(scope, skipped));
  v1::StateResult result = Summary(state, skipped);
  CO_RETURN_IF_ERROR(
      co_await SavedLogins(scope.sessions.vault(), scope.owner).PutState(scope.call, name, std::move(state)));
  result.set_saved(true);
  result.set_name(name);
  co_return result;
}

Task<v1::StateResult> Export(Scope& scope) {
  std::vector<std::string> skipped;
  CO_ASSIGN_OR_RETURN(const LoginState state, co_await Take(scope, skipped));
  v1::StateResult result = Summary(state, skipped);
  result.set_data(WriteStorageState(state));
  co_return result;
}

Task<v1::StateResult> Import(Scope& scope, const std::string& file) {
  if (file.empty()) co_return Invalid("data is required to import");
  CO_ASSIGN_OR_RETURN(LoginState state, ParseStorageState(file));
  co_return co_await Put(scope, std::move(state));
}

Task<v1::StateResult> State(Scope& scope, const v1::State& args) {
  const std::string name(args.name().empty() ? kDefaultName : args.name());
  if (args.action() == v1::State::ACTION_SAVE) co_return co_await Save(scope, name);
  if (args.action() == v1::State::ACTION_LOAD) co_return co_await LoadSavedState(scope, name);

  const SavedLogins saved(scope.sessions.vault(), scope.owner);
  v1::StateResult result;
  if (args.action() == v1::State::ACTION_CLEAR) {
    if (args.name().empty()) co_return Invalid("name is required to clear");
    CO_ASSIGN_OR_RETURN(const bool cleared, co_await saved.DeleteState(scope.call, name));
    result.set_cleared(cleared);
    result.set_name(name);
    co_return result;
  }
  if (args.action() == v1::State::ACTION_LIST) {
    CO_ASSIGN_OR_RETURN(const std::vector<std::string> names, co_await saved.StateNames(scope.call));
    result.mutable_names()->Assign(names.begin(), names.end());
    co_return result;
  }
  if (!args.name().empty())
    co_return Invalid("export and import work on the session and take no name; use load or save as well");
  if (args.action() == v1::State::ACTION_EXPORT) co_return co_await Export(scope);
  co_return co_await Import(scope, args.data());
}

}  // namespace

absl::Status RefuseOnDesktop(const Scope& scope, std::string_view what) {
  if (scope.session().spec().engine != v1::ENGINE_DESKTOP) return absl::OkStatus();
  return Error(code::kUnsupported,
               absl::StrCat("this session is on the user's desktop, where ", what,
                            " is not used; choose a browser whose engine is cloud"),
               "desktop");
}

Task<v1::StateResult> LoadSavedState(Scope& scope, const std::string& name) {
  CO_ASSIGN_OR_RETURN(LoginState state,
                      co_await SavedLogins(scope.sessions.vault(), scope.owner).State(scope.call, name));
  CO_ASSIGN_OR_RETURN(v1::StateResult result, co_await Put(scope, std::move(state)));
  result.set_name(name);
  co_return result;
}

void AddStateCommands(Handlers& handlers) { handlers.Add(State); }

}  // namespace browserd
