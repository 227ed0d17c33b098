#include "engine/tenants/named_browsers.h"

#include "policy/browser_narrowing.h"
#include "policy/text.h"

namespace browserd {

namespace {

constexpr int kMaxStored = 100;
// So that the list of them all is one message.
constexpr size_t kMaxBytes = size_t{32} << 10U;

std::string TableOf(const std::string& agent) { return TableName("browsers", {agent, ""}); }

v1::NamedBrowser Shown(const BrowserProfile& profile) {
  v1::NamedBrowser shown;
  v1::BrowserSettings& settings = *shown.mutable_settings() = profile.settings;
  settings.clear_proxy();
  settings.clear_cdp_url();
  settings.clear_cdp_headers();
  return shown;
}

v1::NamedBrowser Shown(const v1::PutBrowserRequest& stored, const absl::StatusOr<NamedBrowsers::Found>& built) {
  v1::NamedBrowser shown;
  if (built.ok()) {
    shown = Shown(*built->profile);
  } else {
    *shown.mutable_settings() = stored.settings();
    shown.set_error(built.status().message());
  }
  if (!stored.based_on().empty()) shown.set_based_on(stored.based_on());
  return shown;
}

}  // namespace

bool NamedBrowsers::IsConfigured(const std::string& agent, const std::string& name) const {
  const absl::StatusOr<const Agent*> tenant = tenants_.Find(agent);
  return tenant.ok() && (*tenant)->FindBrowser(name).ok();
}

absl::Status NamedBrowsers::CheckNotConfigured(const std::string& agent, const std::string& name) const {
  if (!IsConfigured(agent, name)) return absl::OkStatus();
  return Error(code::kForbidden, absl::StrCat("the browser ", Quote(name), " comes from the server's configuration"));
}

absl::StatusOr<v1::PutBrowserRequest> NamedBrowsers::Unseal(const std::string& agent, const std::string& sealed) const {
  const std::optional<std::string> bytes = vault_.sealer().Open(TableOf(agent), sealed);
  if (v1::PutBrowserRequest stored; bytes && stored.ParseFromString(*bytes)) return stored;
  return Error(code::kStoreUnavailable, "a stored browser is damaged; put it again, or delete it", "damaged");
}

absl::StatusOr<NamedBrowsers::Found> NamedBrowsers::Build(const std::string& agent,
                                                          const v1::PutBrowserRequest& stored) const {
  ASSIGN_OR_RETURN(const Agent* const tenant, tenants_.Find(agent));
  const auto base = tenant->FindBrowser(stored.based_on());
  if (!base.ok()) return WithContext(base.status(), "basedOn");
  ASSIGN_OR_RETURN(BrowserProfile profile, Narrow(**base, stored.settings()));
  return Found{std::make_shared<const BrowserProfile>(std::move(profile)), *base};
}

Task<> NamedBrowsers::Refresh(Call call, std::string agent, std::string name) {
  if (!CheckName(name).ok() || IsConfigured(agent, name)) co_return absl::OkStatus();
  const absl::StatusOr<Store*> store = co_await vault_.Opened(call);
  absl::StatusOr<std::optional<std::string>> sealed = std::nullopt;
  if (store.ok()) sealed = co_await (*store)->Get(call, TableOf(agent), name);
  if (!store.ok() || !sealed.ok())
    co_return last_seen_.contains({agent, name}) ? absl::OkStatus() : store.ok() ? sealed.status() : store.status();
  last_seen_.erase({agent, name});
  if (const std::optional<std::string>& value = *sealed) {
    CO_ASSIGN_OR_RETURN(v1::PutBrowserRequest stored, Unseal(agent, *value));
    last_seen_[{agent, name}] = std::move(stored);
  }
  co_return absl::OkStatus();
}

absl::StatusOr<NamedBrowsers::Found> NamedBrowsers::Find(const std::string& agent, const std::string& name) const {
  ASSIGN_OR_RETURN(const Agent* const tenant, tenants_.Find(agent));
  auto configured = tenant->FindBrowser(name);
  if (configured.ok()) return Found{*std::move(configured)};
  const auto stored = last_seen_.find({agent, name});
  return stored == last_seen_.end() ? configured.status() : Build(agent, stored->second);
}

Task<v1::NamedBrowser> NamedBrowsers::Put(Call call, std::string agent, v1::PutBrowserRequest request) {
  if (request.ByteSizeLong() > kMaxBytes) co_return Invalid("a browser's settings may have 32 KiB");
  request.clear_agent();
  const absl::StatusOr<Found> built = Build(agent, request);
  CO_RETURN_IF_ERROR(built);
  const std::string& name = request.settings().name();
  CO_RETURN_IF_ERROR(CheckNotConfigured(agent, name));
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  CO_ASSIGN_OR_RETURN(
      const Store::Outcome outcome,
      co_await store->Put(call, TableOf(agent), name, vault_.sealer().Seal(TableOf(agent), request.SerializeAsString()),
                          {.capacity = kMaxStored}));
  if (!outcome.stored())
    co_return Invalid(absl::StrCat("this agent has put ", kMaxStored, " browsers already; delete one"));
  last_seen_[{agent, name}] = request;
  co_return Shown(request, built);
}

Task<v1::ListBrowsersResponse> NamedBrowsers::List(Call call, std::string agent) {
  CO_ASSIGN_OR_RETURN(const Agent* const tenant, tenants_.Find(agent));
  v1::ListBrowsersResponse list;
  for (const auto& profile : tenant->browsers) {
    v1::NamedBrowser& shown = *list.add_browsers() = Shown(*profile);
    shown.set_configured(true);
    shown.set_is_default(list.browsers_size() == 1);
  }
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  CO_ASSIGN_OR_RETURN(const std::vector<Store::Entry> entries, co_await store->Scan(call, TableOf(agent), {}));
  for (const Store::Entry& entry : entries) {
    if (IsConfigured(agent, entry.key)) continue;
    CO_ASSIGN_OR_RETURN(const v1::PutBrowserRequest stored, Unseal(agent, entry.value));
    *list.add_browsers() = Shown(stored, Build(agent, stored));
  }
  co_return list;
}

Task<bool> NamedBrowsers::Delete(Call call, std::string agent, std::string name) {
  CO_RETURN_IF_ERROR(tenants_.Find(agent));
  CO_RETURN_IF_ERROR(CheckNotConfigured(agent, name));
  CO_ASSIGN_OR_RETURN(Store* const store, co_await vault_.Opened(call));
  CO_ASSIGN_OR_RETURN(const int count, co_await store->Delete(call, TableOf(agent), {name}, std::nullopt));
  last_seen_.erase({agent, name});
  co_return count > 0;
}

}  // namespace browserd
