#include "engine/browser/sources.h"

#include "engine/browser/cdp_endpoint.h"

namespace browserd {
namespace {

using Settings = v1::BrowserSettings;

constexpr Duration kDesktopPatience = 5s;
constexpr Duration kSetUpLimit = 20s;

bool HasDomainList(const BrowserProfile& profile) { return !profile.egress.domain_lists.empty(); }

Settings::Source SourceOf(const BrowserProfile& profile) {
  return profile.settings.engine() == Settings::SOURCE_UNSPECIFIED ? Settings::SOURCE_AUTO : profile.settings.engine();
}

bool IsRemote(Settings::Source source) {
  return source == Settings::SOURCE_CDP || source == Settings::SOURCE_BROWSERBASE ||
         source == Settings::SOURCE_BROWSER_USE;
}

}  // namespace

std::optional<PrivateHosts> Sources::DesktopFor(const Owner& owner, const BrowserProfile& profile) const {
  const bool wanted = SourceOf(profile) == Settings::SOURCE_AUTO || SourceOf(profile) == Settings::SOURCE_AGENT_BROWSER;
  return wanted && desktops_ != nullptr && !owner.user.empty() ? desktops_->Find(owner) : std::nullopt;
}

EgressRules Sources::RulesFor(const Owner& owner, const BrowserProfile& profile) const {
  EgressRules rules = profile.egress;
  rules.private_hosts = DesktopFor(owner, profile).value_or(profile.egress.private_hosts);
  return rules;
}

Task<Placement> Sources::Open(const Call& call, const Owner& owner, std::shared_ptr<const BrowserProfile> profile,
                              Purpose purpose, std::string origin) {
  Placement placement{.profile = profile};
  if (IsRemote(SourceOf(*profile))) {
    CO_ASSIGN_OR_RETURN(Remote remote, co_await Reach(call, *profile));
    CO_ASSIGN_OR_RETURN(placement.lease, co_await LeaseRemote(call, std::move(remote), *profile, purpose));
    co_return placement;
  }
  if (DesktopFor(owner, *profile)) {
    auto there = std::make_shared<BrowserProfile>(*profile);
    there->egress = RulesFor(owner, *profile);
    // The pool must be left some of the caller's time.
    const Call trying = call.Within(std::min(kDesktopPatience, call.remaining() / 2));
    auto lease = co_await LeaseDesktop(trying, owner, *there, purpose, false);
    if (lease.ok()) co_return Placement{*std::move(lease), std::move(there)};
    CO_RETURN_IF_ERROR(call.Check());
    placement.desktop_failure = lease.status();
  }
  std::optional<Visit> visit;
  if (purpose == Purpose::kRead && !origin.empty())
    visit = {std::move(origin), owner.user, profile->settings.SerializeAsString()};
  CO_ASSIGN_OR_RETURN(placement.lease, co_await pool_.Acquire(call, owner.agent, purpose, std::move(visit)));
  co_return placement;
}

Task<std::shared_ptr<Lease>> Sources::OpenBeside(const Call& call, const Owner& owner, const BrowserProfile& profile,
                                                 const Lease& first) {
  const Purpose purpose = first.context().purpose();
  if (first.remote() == nullptr) co_return co_await pool_.Acquire(call, owner.agent, purpose);
  if (first.engine() == v1::ENGINE_DESKTOP) co_return co_await LeaseDesktop(call, owner, profile, purpose, true);
  co_return co_await Lease::PrepareRemote(call, first.remote()->browser(), proxy_, purpose, true,
                                          HasDomainList(profile));
}

bool Sources::HasFallback(const BrowserProfile& profile) const {
  const Settings& settings = profile.settings;
  return hosted_.browser_use().ok() && SourceOf(profile) == Settings::SOURCE_AUTO &&
         settings.fallback() != Settings::FALLBACK_NONE && !HasDomainList(profile) && !settings.persist() &&
         !settings.has_proxy();
}

asio::awaitable<bool> Sources::FallbackReaches(HostPort server) {
  const auto public_only = std::make_shared<const EgressRules>();
  if ((co_await proxy_.CheckAddresses(std::move(server), public_only)).ok()) co_return true;
  const absl::StatusOr<const HostedService*> service = hosted_.browser_use();
  const absl::StatusOr<Url> api = service.ok() ? ParseUrl((*service)->account().base_url) : service.status();
  co_return api.ok() && Is(co_await proxy_.CheckAddresses(api->server, public_only), code::kBlockedPrivateHost);
}

Task<std::unique_ptr<Lease>> Sources::OpenFallback(const Call& call, const BrowserProfile& profile) {
  CO_ASSIGN_OR_RETURN(Remote remote, co_await hosted_.RentBrowserUse(call, profile.settings));
  co_return co_await LeaseRemote(call, std::move(remote), profile, Purpose::kCommands);
}

Task<Remote> Sources::Reach(const Call& call, const BrowserProfile& profile) {
  const Settings& settings = profile.settings;
  if (settings.engine() == Settings::SOURCE_BROWSER_USE) {
    co_return Error(code::kUnsupported, "the engine browser-use only runs tasks; use Execute, or another browser");
  }
  if (settings.has_proxy())
    co_return Error(code::kUnsupported, "the setting proxy cannot be enforced on a remote browser");
  if (settings.engine() == Settings::SOURCE_BROWSERBASE) co_return co_await hosted_.RentBrowserbase(call, settings);
  CdpEndpoint endpoint{settings.cdp_url(), {settings.cdp_headers().begin(), settings.cdp_headers().end()}};
  CO_ASSIGN_OR_RETURN(std::shared_ptr<cdp::Transport> transport, co_await ConnectCdp(call, http_, std::move(endpoint)));
  co_return Remote{.engine = v1::ENGINE_CDP, .transport = std::move(transport), .shares_network = true};
}

Task<std::unique_ptr<Lease>> Sources::LeaseDesktop(const Call& call, const Owner& owner, const BrowserProfile& profile,
                                                   Purpose purpose, bool own_jar) {
  CO_ASSIGN_OR_RETURN(Remote remote, co_await desktops_->Connect(call, owner, own_jar));
  co_return co_await LeaseRemote(call, std::move(remote), profile, purpose);
}

Task<std::unique_ptr<Lease>> Sources::LeaseRemote(const Call& call, Remote remote, const BrowserProfile& profile,
                                                  Purpose purpose) {
  const Call setting_up = call.Within(kSetUpLimit);
  const v1::Engine engine = remote.engine;
  const bool own_context = remote.own_context;
  CO_ASSIGN_OR_RETURN(std::shared_ptr<RemoteBrowser> browser,
                      co_await RemoteBrowser::Open(setting_up, std::move(remote)));
  auto lease = co_await Lease::PrepareRemote(setting_up, std::move(browser), proxy_, purpose, own_context,
                                             HasDomainList(profile));
  if (!lease.ok()) co_return ExplainRemote(lease.status(), engine);
  co_return lease;
}

}  // namespace browserd
