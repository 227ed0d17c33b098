#include "engine/commands/dispatcher.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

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
  if (int delay = 0; absl::SimpleAtoi(DetailOf(failure, "retryAfterMs"), &delay)) response.set_retry_after_ms(delay);
}

Duration BudgetOf(const v1::CommandRequest& request, const BrowserProfile& profile) {
  if (request.has_timeout_ms()) return request.timeout_ms() * 1ms;
  // The pauses that a command asks for come on top.
  const bool asks_model = TraitsOf(*CommandOf(request)).uses_model() && request.act().ref().empty();
  const int64_t pauses = (asks_model ? 120'000 : 0) + request.wait().ms() +
                         (int64_t{request.type().delay()} + 5) * std::ssize(request.type().text());
  return std::min<Duration>((profile.settings.default_timeout_ms() + pauses) * 1ms, 901s);
}

// Messages are left out, since they can quote the page and what was typed.
Json CommandRow(std::string_view name, Duration took, const absl::Status& outcome) {
  Json row = {{"command", name}, {"ms", Millis(took)}};
  if (!outcome.ok()) row.update({{"code", CodeOf(outcome)}, {"reason", ReasonOf(outcome)}});
  return row;
}

}  // namespace

v1::CommandResponse FailureReply(const absl::Status& failure) {
  v1::CommandResponse response;
  response.set_engine(v1::ENGINE_NONE);
  SetFailure(failure, response);
  return response;
}

absl::StatusOr<SessionSpec> Dispatcher::Resolve(const Caller& caller, const std::string& user,
                                                const std::string& browser) const {
  RETURN_IF_ERROR(CheckSize(user, kMaxLabelBytes, "user"));
  ASSIGN_OR_RETURN(auto profile, agents_.at(caller.agent).FindBrowser(browser));
  return SessionSpec{.owner = {caller.agent, user}, .profile = std::move(profile)};
}

Task<v1::ReadResponse> Dispatcher::Read(Call call, Caller caller, v1::ReadRequest request) {
  CO_RETURN_IF_ERROR(ValidateRead(request));
  if (request.format() == v1::FORMAT_UNSPECIFIED) request.set_format(v1::FORMAT_TEXT);
  CO_ASSIGN_OR_RETURN(SessionSpec spec, Resolve(caller, request.user(), request.browser()));
  spec.key = request.session_key();
  spec.purpose = Purpose::kRead;
  const absl::StatusOr<Url> url =
      CheckUrlFor(spec, sessions_.sources().RulesFor(spec.owner, *spec.profile), request.url());
  CO_RETURN_IF_ERROR(url);
  call = call.Within(ReadBudget(request));
  absl::StatusOr<v1::ReadResponse> response = co_await ReadOnce(call, spec, *url, request);
  if (ReasonOf(response.status()) == cdp::kCrashed) response = co_await ReadOnce(call, spec, *url, request);
  if (ReasonOf(response.status()) != cdp::kCrashed) co_return response;
  co_return Error(code::kEngineError, "the page crashed the browser twice, or used too much memory", cdp::kCrashed);
}

Task<v1::ReadResponse> Dispatcher::ReadOnce(const Call& call, const SessionSpec& spec, const Url& url,
                                            const v1::ReadRequest& request) {
  const Instant began = call.now();
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, co_await sessions_.Open(call, spec));
  const Session::Use use = session->MarkInUse();
  const Call work = call.Branch();
  const Subscription to_session = work.CancelWith(session->life());
  absl::StatusOr<v1::ReadResponse> response = co_await Guard(ReadPage(work, *session, url, request));
  Json row = CommandRow("read", call.now() - began, response.status());
  row["url"] = url.text;
  session->Note("command", std::move(row));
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
              .lane = turn.lane(),
              .owner = {caller.agent, request.user()},
              .request = &request,
              .for_model = caller.is_model};
  const Instant began = scope.call.now();
  const std::shared_ptr<Session> before = scope.lane.session();
  v1::CommandResponse response;
  const absl::Status outcome = co_await Guard(Perform(scope, caller, response));
  if (!outcome.ok()) SetFailure(outcome, response);
  if (Is(outcome, code::kSessionLost)) scope.lane.ReportLoss();
  if (scope.pending_action) *response.mutable_pending_action() = *std::move(scope.pending_action);
  if (follow_up != nullptr && outcome.ok()) *follow_up = std::move(scope.follow_up);

  const std::shared_ptr<Session> session = scope.open_session ? scope.open_session : before;
  response.set_engine(session                 ? session->spec().engine
                      : response.has_health() ? Sources::ProbedFor(*scope.browser)
                                              : v1::ENGINE_NONE);
  if (scope.cost_usd) response.set_cost_usd(*scope.cost_usd);
  if (!session) co_return response;
  if (scope.cost_usd) session->workspace().attendance.AddCost(*scope.cost_usd);
  if (response.has_error()) response.set_error(session->secrets().Redact(response.error()));
  v1::Effects effects = session->workspace().effects.Take(session->workspace().tabs);
  if (scope.still_loading) {
    effects.mutable_navigation()->set_url(FirstChars(scope.page().navigation().latest().url, 8000));
    effects.mutable_navigation()->set_loading(true);
  }
  if (effects.ByteSizeLong() > 0) *response.mutable_effects() = std::move(effects);
  MaskPasswords(*session, response);
  if (const auto& keeper = session->logins().keeper) keeper->Touch();
  // A run has its own rows.
  if (const auto* command = CommandOf(request); command != nullptr && !caller.is_model) {
    Json row = CommandRow(command->name(), scope.call.now() - began, outcome);
    row["arguments"] = LoggableFields(v1::CommandRequest::GetReflection()->GetMessage(request, command));
    session->Note("command", std::move(row));
  }
  co_return response;
}

Task<> Dispatcher::Perform(Scope& scope, const Caller& caller, v1::CommandResponse& response) {
  const v1::CommandRequest& request = *scope.request;
  if (CommandOf(request) == nullptr) co_return Invalid("the request has no command that this server knows");
  CO_RETURN_IF_ERROR(CheckFields(request));
  const v1::CommandTraits& traits = TraitsOf(*CommandOf(request));
  CO_ASSIGN_OR_RETURN(SessionSpec spec, Resolve(caller, request.user(), request.browser()));
  spec.key = request.session_key();
  const std::shared_ptr<Session> present = scope.lane.session();
  scope.browser = present ? present->spec().profile : spec.profile;
  const Duration budget = BudgetOf(request, *scope.browser);
  if (present && !request.has_close()) {
    // A run is paused for as long as it has time.
    CO_RETURN_IF_ERROR(co_await AwaitHandBack(caller.is_model ? scope.call : scope.call.Within(budget), *present));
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
  absl::Status outcome = co_await RunHandler(scope, response);
  if (!fence_refusal.ok() && !traits.read_only()) {
    scope.session().Note("blocked", {{"code", CodeOf(fence_refusal)}, {"error", fence_refusal.message()}});
    response.clear_result();
    outcome = fence_refusal;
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
    CO_ASSIGN_OR_RETURN(std::shared_ptr<Session> opened, co_await sessions_.Open(scope.call, std::move(spec)));
    lane.Hold(std::move(opened));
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
