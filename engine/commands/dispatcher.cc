#include "engine/commands/dispatcher.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include "engine/commands/clearance.h"
#include "engine/commands/handlers.h"
#include "engine/commands/looking.h"
#include "engine/commands/opening.h"
#include "engine/commands/password_guard.h"
#include "engine/commands/read.h"
#include "engine/commands/take_over.h"
#include "engine/session/keeper.h"
#include "engine/session/logins.h"
#include "policy/limits.h"
#include "policy/request_rules.h"

namespace browserd {
namespace {

void SetFailure(const absl::Status& failure, v1::CommandResponse& response) {
  response.set_code(CodeOf(failure));
  response.set_error(failure.message());
  if (std::string reason = ReasonOf(failure); !reason.empty()) response.set_reason(std::move(reason));
  if (const auto delay = RetryAfterMsOf(failure)) response.set_retry_after_ms(*delay);
}

Duration BudgetOf(const v1::CommandRequest& request, const BrowserProfile& profile) {
  if (request.has_timeout_ms()) return request.timeout_ms() * 1ms;
  // The pauses that a command asks for come on top.
  const bool asks_model = TraitsOf(request).uses_model() && request.act().ref().empty();
  const int64_t pauses = (asks_model ? 120'000 : 0) + request.wait().ms() +
                         (int64_t{request.type().delay()} + 5) * std::ssize(request.type().text());
  return std::min<Duration>((profile.settings.default_timeout_ms() + pauses) * 1ms, 901s);
}

// Whether nothing is lost if the command's result is replaced by a hold.
bool MayGiveWayToHold(const v1::CommandRequest& request) {
  const v1::CommandTraits& traits = TraitsOf(request);
  return (traits.acts() || traits.read_only()) && !request.has_download() && !request.has_screencast() &&
         !request.has_confirm() && !request.has_console() && !request.has_errors();
}

}  // namespace

v1::CommandResponse FailureReply(const absl::Status& failure) {
  v1::CommandResponse response;
  response.set_engine(v1::ENGINE_NONE);
  SetFailure(failure, response);
  return response;
}

Dispatcher::Dispatcher(Loop& loop, SessionManager& sessions, Assistant& assistant, const Tenants& tenants,
                       NamedBrowsers& browsers, Journal& journal)
    : sessions_(sessions),
      assistant_(assistant),
      tenants_(tenants),
      browsers_(browsers),

      journal_(journal),
      recorder_(loop, journal, std::bind_front(&Dispatcher::Photograph, this)) {}

Task<> Dispatcher::Refresh(const Call& call, const Caller& caller, const std::string& browser) {
  return browsers_.Refresh(call, caller.agent, browser);
}

absl::StatusOr<SessionSpec> Dispatcher::Resolve(const Caller& caller, const std::string& user,
                                                const std::string& browser) const {
  ASSIGN_OR_RETURN(const Owner owner, caller.OwnerOf(user));
  ASSIGN_OR_RETURN(const Agent* const agent, tenants_.Find(owner.agent));
  ASSIGN_OR_RETURN(const NamedBrowsers::Found found, browsers_.Find(owner.agent, browser));
  SessionSpec spec{.owner = owner,
                   .profile = found.profile,
                   .journal = &journal_,
                   .channel = caller.channel,
                   .traceparent = caller.traceparent};
  if (agent->max_sessions)
    spec.quotas.emplace_back(TableName("agent", {owner.agent, ""}), *agent->max_sessions, "this agent");
  for (const auto& profile : {found.profile, found.base}) {
    if (!profile || !profile->settings.has_max_concurrent_sessions()) continue;
    spec.quotas.emplace_back(TableName("browser", {owner.agent, profile->settings.name()}),
                             profile->settings.max_concurrent_sessions(),
                             profile == found.base ? "the browser that this one is based on" : "this browser");
  }
  return spec;
}

Task<v1::ReadResponse> Dispatcher::Read(Call call, Caller caller, v1::ReadRequest request) {
  CO_RETURN_IF_ERROR(CheckFields(request));
  if (request.format() == v1::FORMAT_UNSPECIFIED) request.set_format(v1::FORMAT_TEXT);
  call = call.Within(ReadBudget(request));
  CO_RETURN_IF_ERROR(co_await Refresh(call, caller, request.browser()));
  CO_ASSIGN_OR_RETURN(SessionSpec spec, Resolve(caller, request.user(), request.browser()));
  spec.key = request.session_key();
  spec.purpose = Purpose::kRead;
  const absl::StatusOr<Url> url =
      CheckUrlFor(spec, sessions_.sources().RulesFor(spec.owner, *spec.profile), request.url());
  if (!url.ok()) co_await recorder_.Record(spec, nullptr, {"read", call.now(), url.status()});
  CO_RETURN_IF_ERROR(url);
  absl::StatusOr<v1::ReadResponse> response = co_await ReadOnce(call, spec, *url, request);
  if (ReasonOf(response.status()) == cdp::kCrashed) response = co_await ReadOnce(call, spec, *url, request);
  if (ReasonOf(response.status()) != cdp::kCrashed) co_return response;
  co_return Error(code::kEngineError, "the page crashed the browser twice, or used too much memory", cdp::kCrashed);
}

Task<v1::ReadResponse> Dispatcher::ReadOnce(const Call& call, const SessionSpec& spec, const Url& url,
                                            const v1::ReadRequest& request) {
  Recorder::Entry entry{.command = "read", .began = call.now(), .fields = {{"url", url.text}}};
  const absl::StatusOr<Admission::Slot> turn =
      co_await sessions_.host_turns().Take(call, url.server.host, spec.owner.agent);
  absl::StatusOr<std::shared_ptr<Session>> opened = nullptr;
  if (turn.ok()) opened = co_await sessions_.Open(call, spec, url.Origin());
  if (entry.outcome = turn.ok() ? opened.status() : turn.status(); !entry.outcome.ok()) {
    co_await recorder_.Record(spec, nullptr, entry);
    co_return entry.outcome;
  }
  const std::shared_ptr<Session>& session = *opened;
  const Session::Use use = session->MarkInUse();
  const Call work = call.Branch();
  const Subscription to_session = work.CancelWith(session->life());
  absl::StatusOr<v1::ReadResponse> response = co_await Guard(ReadPage(work, *session, url, request));
  entry.outcome = response.status();
  if (response.ok()) {
    entry.title = response->title();
    entry.text = response->content();
  }
  co_await recorder_.Record(spec, session, std::move(entry));
  session->Close("done", Error(code::kSessionLost, "the read is over"));
  if (response.ok()) CO_RETURN_IF_ERROR(co_await AwaitSaved(call, session));
  co_return response;
}

absl::Status Dispatcher::CheckUrl(const Caller& caller, const std::string& user, const std::string& browser,
                                  const DomainList& domains, std::string_view url) const {
  ASSIGN_OR_RETURN(const SessionSpec spec, Resolve(caller, user, browser));
  return CheckUrlFor(spec, sessions_.sources().RulesFor(spec.owner, *spec.profile).NarrowedTo(domains), url).status();
}

std::shared_ptr<Lane> Dispatcher::LaneFor(const Caller& caller, const std::string& user, const std::string& key,
                                          Instant now) {
  return sessions_.LaneFor({caller.agent, user}, key, now);
}

asio::awaitable<v1::CommandResponse> Dispatcher::Run(const Lane::Turn& turn, const Caller& caller,
                                                     const v1::CommandRequest& request, FollowUp* follow_up) {
  Scope scope{.call = turn.call().Branch(),
              .sessions = sessions_,
              .assistant = assistant_,

              .caller = caller,
              .lane = turn.lane(),
              .owner = {caller.agent, request.user()},
              .request = &request,
              .for_model = caller.is_model};
  const Instant began = scope.call.now();
  const std::shared_ptr<Session> before = scope.lane.session();
  v1::CommandResponse response;
  const absl::Status outcome = co_await Guard(Perform(scope, response));
  if (!outcome.ok()) SetFailure(outcome, response);
  if (Is(outcome, code::kSessionLost)) scope.lane.ReportLoss();
  if (scope.pending_action) *response.mutable_pending_action() = *std::move(scope.pending_action);
  if (follow_up != nullptr && outcome.ok()) *follow_up = std::move(scope.follow_up);

  const std::shared_ptr<Session> session = scope.open_session ? scope.open_session : before;
  response.set_engine(session                 ? session->spec().engine
                      : response.has_health() ? Sources::ProbedFor(*scope.browser)
                                              : v1::ENGINE_NONE);
  if (scope.cost_usd) response.set_cost_usd(*scope.cost_usd);
  // A run has its own rows.
  const bool recorded = CommandOf(request) != nullptr && !caller.is_model;
  Recorder::Entry entry{.began = began, .outcome = outcome};
  if (recorded && !session) co_await Record(scope, nullptr, entry);
  if (!session) co_return response;
  if (scope.cost_usd) session->workspace().attendance.AddCost(*scope.cost_usd);
  if (response.has_error()) response.set_error(session->secrets().Redact(response.error()));
  // What comes of a person's approval in the live view waits for the caller's next reply.
  v1::Effects effects;
  if (caller.kind != Caller::kLink) effects = session->workspace().effects.Take(session->workspace().tabs);
  if (scope.still_loading) {
    effects.mutable_navigation()->set_url(FirstChars(scope.page().navigation().latest().url, 8000));
    effects.mutable_navigation()->set_loading(true);
  }
  if (effects.ByteSizeLong() > 0) *response.mutable_effects() = std::move(effects);
  MaskPasswords(*session, response);
  if (const auto& keeper = session->logins().keeper) keeper->Touch();
  AddWhatWasRead(response, entry);
  if (recorded) co_await Record(scope, session, std::move(entry));
  co_return response;
}

Job Dispatcher::Record(const Scope& scope, std::shared_ptr<Session> session, Recorder::Entry entry) {
  const v1::CommandRequest& request = *scope.request;
  entry.command = CommandOf(request)->name();
  absl::StatusOr<SessionSpec> spec =
      session ? session->spec() : Resolve(scope.caller, request.user(), request.browser());
  if (!spec.ok()) co_return;
  spec->key = FirstBytes(request.session_key(), kMaxLabelBytes);
  entry.fields["arguments"] =
      LoggableFields(v1::CommandRequest::GetReflection()->GetMessage(request, CommandOf(request)));
  co_await recorder_.Record(*spec, std::move(session), std::move(entry));
}

Task<std::string> Dispatcher::Photograph(Call call, std::shared_ptr<Session> session) {
  if (session->workspace().attendance.taken_over()) {
    co_return Error(code::kForbidden, "what a person types stays out of the log", kPersonInControl);
  }
  v1::CommandRequest request;
  request.mutable_screenshot()->set_format(v1::IMAGE_FORMAT_JPEG);
  request.mutable_screenshot()->set_quality(60);
  const Caller nobody{.may_approve = false, .is_model = true};
  Lane lane;
  Scope scope{.call = std::move(call),
              .sessions = sessions_,
              .assistant = assistant_,

              .caller = nobody,
              .lane = lane,
              .owner = session->spec().owner,
              .request = &request,
              .for_model = true};
  scope.open_session = session;
  scope.browser = session->spec().profile;
  scope.tab = session->workspace().tabs.active();
  v1::CommandResponse response;
  CO_RETURN_IF_ERROR(co_await RunHandler(scope, response));
  co_return std::move(*response.mutable_screenshot()->mutable_data());
}

Task<> Dispatcher::Perform(Scope& scope, v1::CommandResponse& response) {
  const v1::CommandRequest& request = *scope.request;
  if (CommandOf(request) == nullptr) co_return Invalid("the request has no command that this server knows");
  CO_RETURN_IF_ERROR(CheckFields(request));
  const v1::CommandTraits& traits = TraitsOf(request);
  if (request.has_confirm() && !scope.caller.may_approve) {
    co_return Error(code::kForbidden,
                    "this caller may not approve; a person can, in the live view or with the agent's key");
  }
  // An open session keeps its settings, even if its browser has since been changed or deleted.
  const std::shared_ptr<Session> present = scope.lane.session();
  const bool as_opened =
      present && (request.browser().empty() || request.browser() == present->profile().settings.name());
  if (present) present->Attribute(scope.caller);
  if (!as_opened) CO_RETURN_IF_ERROR(co_await Refresh(scope.call, scope.caller, request.browser()));
  absl::StatusOr<SessionSpec> resolved =
      as_opened ? present->spec() : Resolve(scope.caller, request.user(), request.browser());
  CO_ASSIGN_OR_RETURN(SessionSpec spec, std::move(resolved));
  spec.key = request.session_key();
  scope.browser = present ? present->spec().profile : spec.profile;
  const Duration budget = BudgetOf(request, *scope.browser);
  if (present && !request.has_close()) {
    // A run is paused for as long as it has time.
    CO_RETURN_IF_ERROR(
        co_await AwaitHandBack(scope.caller.is_model ? scope.call : scope.call.Within(budget), *present));
  }
  scope.call = scope.call.Within(budget);
  if (!present && spec.profile->settings.engine() == v1::BrowserSettings::SOURCE_BROWSER_USE && !request.has_close()) {
    co_return Error(code::kStepwiseUnsupported,
                    absl::StrCat(code::kStepwiseUnsupported.name, ": the engine browser-use only runs tasks"));
  }
  if (NeedsOf(request) == v1::CommandTraits::NEEDS_NOTHING) co_return co_await RunHandler(scope, response);

  CO_RETURN_IF_ERROR(
      co_await EnterSession(scope, std::move(spec), NeedsOf(request) == v1::CommandTraits::NEEDS_NEW_SESSION));
  const Session::Use use = scope.session().MarkInUse();
  const Subscription acting = traits.read_only() ? nullptr : scope.workspace().attendance.MarkActing();
  const Subscription to_session = scope.call.CancelWith(scope.session().life());
  const bool watched = !traits.blocks_page() && !request.wait().has_ms();
  const Subscription watch = watched ? WatchForFreeze(scope.call, scope.tab->page) : nullptr;
  const std::shared_ptr<Tab> tab = scope.tab;
  absl::Status& fence_refusal = scope.workspace().interceptor.fence_refusal;
  fence_refusal = absl::OkStatus();
  // Now, so that an action whose reply is a hold has not been taken.
  if (traits.acts() && MayGiveWayToHold(request)) CO_RETURN_IF_ERROR(co_await HoldLateSubmission(scope));
  absl::Status outcome = co_await RunHandler(scope, response);
  if (!fence_refusal.ok() && !traits.read_only()) {
    scope.session().Note("blocked", {{"code", CodeOf(fence_refusal)}, {"error", fence_refusal.message()}});
    response.clear_result();
    outcome = fence_refusal;
  }
  if (MayGiveWayToHold(request) && (outcome.ok() || Is(outcome, code::kTimeout))) {
    if (absl::Status held = co_await HoldLateSubmission(scope); !held.ok()) {
      response.clear_result();
      outcome = std::move(held);
    }
  }
  if (ReasonOf(outcome) == "page_frozen") tab->frozen = true;
  if (outcome.ok() && request.has_include())
    *response.mutable_included() = co_await LookAfterCommand(scope, request.include());
  // What ended the session explains a failure better than whichever call noticed it.
  co_return outcome.ok() || scope.session().life().Check().ok() ? outcome : scope.session().life().Check();
}

Task<> Dispatcher::EnterSession(Scope& scope, SessionSpec spec, bool may_open) {
  const v1::CommandRequest& request = *scope.request;
  Lane& lane = scope.lane;
  const absl::Status no_page = Error(code::kNoPage, "no page is open; open one with navigate or session_open");
  if (!lane.session()) {
    // A navigate would otherwise go on in an empty session, with nobody told that the logins have gone.
    if (!lane.lost().ok() && (!may_open || (lane.ReportLoss() && !request.has_session_open()))) co_return lane.lost();
    if (!may_open) co_return no_page;
    const std::string& url = request.has_navigate() ? request.navigate().url() : request.session_open().url();
    if (!url.empty())
      CO_RETURN_IF_ERROR(CheckUrlFor(spec, sessions_.sources().RulesFor(spec.owner, *spec.profile), url));
    Leases::Claim claim;
    if (!spec.key.empty()) {
      CO_ASSIGN_OR_RETURN(claim, co_await sessions_.Claim(scope.call, spec.owner, spec.key));
      if (!claim.ticket)
        co_return RetryAfter(Error(code::kUnreachable, "another replica has just opened this session"), 1s);
    }
    spec.opened_by = scope.caller.is_model ? "execute" : CommandOf(request)->name();
    CO_ASSIGN_OR_RETURN(std::shared_ptr<Session> opened, co_await sessions_.Open(scope.call, std::move(spec)));
    lane.Hold(std::move(opened), std::move(claim.ticket));
    scope.opened_session = true;
  }
  scope.open_session = lane.session();
  if (!request.browser().empty() && request.browser() != scope.session().profile().settings.name()) {
    co_return Invalid("this session was opened with another browser; close it, or use another sessionKey");
  }
  scope.tab = scope.workspace().tabs.active();
  if (scope.tab) co_return absl::OkStatus();
  co_return may_open ? co_await OpenTab(scope, scope.workspace().windows().front()) : no_page;
}

}  // namespace browserd
