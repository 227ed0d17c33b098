#include "engine/agent/driver.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "engine/agent/model_actions.h"
#include "policy/text.h"
#include "policy/url.h"

namespace browserd {
namespace {

constexpr int kViewChars = 8000;
constexpr int kReadChars = 12'000;
constexpr size_t kSearchChars = 4000;
// An element that the model has just seen is there or is not, and the model can do more about it than waiting can.
constexpr int kElementTimeoutMs = 4000;
constexpr int kMaxWaitMs = 30'000;

Outcome Search(const std::vector<Row>& rows, const std::string& text) {
  const auto holds_it = [&](const Row& row) {
    return absl::StrContainsIgnoreCase(row.name, text) || absl::StrContainsIgnoreCase(row.value, text);
  };
  Outcome outcome{.remark = absl::StrCat(std::ranges::count_if(rows, holds_it), " matches"), .ends_turn = true};
  // With the rows around each, since a row's button is often beside its text.
  for (size_t i = 0, shown_to = 0; i < rows.size() && outcome.text.size() < kSearchChars; ++i) {
    if (!holds_it(rows[i])) continue;
    if (i > shown_to + 1) outcome.text += "…\n";
    for (size_t k = std::max(shown_to, i == 0 ? 0 : i - 1); k < std::min(i + 4, rows.size()); shown_to = ++k)
      outcome.text += RenderRow(rows[k]);
  }
  return outcome;
}

bool AppliesOnAWall(const v1::ModelAction& action) {
  return action.has_navigate() || action.has_back() || action.has_tab() || action.has_wait() || action.has_read() ||
         action.has_login();
}

}  // namespace

const Row* View::Find(std::string_view selector) const {
  const int ref = Locator::Parse(selector).ref;
  const auto found = std::ranges::find(rows, ref, &Row::ref);
  return ref == 0 || found == rows.end() ? nullptr : &*found;
}

Task<v1::CommandResponse> Driver::Send(v1::CommandRequest request) {
  request.set_session_key(session_key_);
  request.set_user(spec_.request.user());
  request.set_browser(spec_.request.browser());
  v1::CommandResponse reply = co_await dispatcher_.Run(turn_, spec_.caller, request);
  downloads_due_ += reply.effects().downloads_size() - static_cast<int>(reply.has_download());
  if (reply.has_pending_action()) pending_action_ = reply.pending_action();
  if (!reply.has_code()) co_return reply;
  co_return Error({reply.code(), absl::StatusCode::kUnknown}, reply.error(), reply.reason());
}

Task<View> Driver::Observe() {
  v1::CommandRequest request;
  request.mutable_tab();
  request.mutable_include()->set_settle(true);
  CO_ASSIGN_OR_RETURN(const v1::CommandResponse listed, co_await Send(request));
  request.Clear();
  request.mutable_content()->set_format(v1::FORMAT_TEXT);
  request.mutable_content()->set_max_chars(100);
  CO_ASSIGN_OR_RETURN(const v1::CommandResponse page, co_await Send(request));
  request.mutable_snapshot()->set_max_chars(kViewChars);
  CO_ASSIGN_OR_RETURN(const v1::CommandResponse taken, co_await Send(request));

  // The snapshot met a wall, and the session has moved to another browser.
  if (taken.engine() != page.engine()) co_return co_await Observe();
  if (!turn_.lane().session()) co_return turn_.lane().lost();
  Session& session = *turn_.lane().session();
  CO_RETURN_IF_ERROR(session.workspace().interceptor.CheckFence(taken.snapshot().url()));
  const Secrets& secrets = session.secrets();
  View view{.url = secrets.Redact(taken.snapshot().url()),
            .title = Shorten(secrets.Redact(page.content().title()), 200),
            .snapshot = taken.snapshot().snapshot(),
            .rows = Filter(session.workspace().latest_snapshot.rows, {}),
            .wall = page.content().blocker()};
  if (taken.snapshot().truncated())
    view.snapshot.replace(view.snapshot.rfind(": "), std::string::npos, ": scroll, search or read");
  for (const v1::Tab& tab : listed.tab().tabs()) {
    if (listed.tab().tabs_size() == 1) break;
    // A tab that the run may not visit is none of its business.
    const bool allowed = session.workspace().interceptor.CheckFence(tab.url()).ok();
    absl::StrAppend(&view.tabs, " ", tab.tab_id(), tab.active() ? " (this one)" : "", " ",
                    allowed ? Quote(secrets.Redact(tab.title())) : "(off limits)");
  }
  co_return view;
}

Task<std::string> Driver::Screenshot() {
  v1::CommandRequest request;
  request.mutable_screenshot()->set_format(v1::IMAGE_FORMAT_JPEG);
  request.mutable_screenshot()->set_quality(60);
  CO_ASSIGN_OR_RETURN(v1::CommandResponse reply, co_await Send(std::move(request)));
  co_return std::move(*reply.mutable_screenshot()->mutable_data());
}

Task<Outcome> Driver::Perform(const v1::ModelAction& action, const View& view) {
  for (const std::string& selector : SelectorsOf(action)) {
    // Any other selector could be used to probe for a secret.
    if (view.Find(selector) == nullptr) co_return Invalid(absl::StrCat(Quote(selector), " is not a ref on the page"));
  }
  if (view.wall != v1::BLOCKER_UNSPECIFIED && !AppliesOnAWall(action)) {
    co_return Error(code::kBotWall, "this page is a captcha or bot check, which only a person may pass");
  }
  if (action.has_search()) co_return Search(view.rows, action.search().text());
  if (action.has_read()) co_return co_await Read(action.read().offset());
  if (action.has_login()) co_return co_await LogIn(action.login().name());
  if (action.has_fill_form()) co_return co_await FillForm(action.fill_form());
  if (!action.has_look()) co_return co_await RunCommand(action);
  if (!spec_.model->sees_images()) co_return Invalid("you cannot be shown pictures");
  CO_ASSIGN_OR_RETURN(std::string image, co_await Screenshot());
  co_return Outcome{.image = std::move(image), .ends_turn = true};
}

Task<Outcome> Driver::Read(int offset) {
  v1::CommandRequest request;
  request.mutable_content()->set_offset(offset);
  request.mutable_content()->set_max_chars(kReadChars);
  CO_ASSIGN_OR_RETURN(const v1::CommandResponse reply, co_await Send(std::move(request)));
  const v1::ContentResult& page = reply.content();
  co_return Outcome{.remark = page.truncated() ? absl::StrCat("more from offset ", page.next_offset()) : "that is all",
                    .text = page.content(),
                    .ends_turn = true};
}

Task<> Driver::FindLogins() {
  const std::shared_ptr<Session> session = turn_.lane().session();
  if (!session) co_return turn_.lane().lost();
  if (session->profile().settings.credentials().empty() || session->spec().engine == v1::ENGINE_DESKTOP)
    co_return absl::OkStatus();
  v1::CommandRequest request;
  request.mutable_auth()->set_action(v1::Auth::ACTION_LIST);
  CO_ASSIGN_OR_RETURN(const v1::CommandResponse reply, co_await Send(std::move(request)));
  const EgressRules rules = session->egress().NarrowedTo(session->workspace().interceptor.fence);
  std::vector<std::string> usable;
  for (const v1::Credential& known : reply.auth().credentials()) {
    if (rules.CheckCallerUrl(known.url()).ok())
      usable.push_back(absl::StrCat(known.name(), " at ", OriginOf(known.url())));
  }
  if (!usable.empty()) logins_ = absl::StrCat("Stored logins: ", absl::StrJoin(usable, ", "), "\n");
  co_return absl::OkStatus();
}

Task<Outcome> Driver::LogIn(const std::string& name) {
  v1::CommandRequest request;
  request.mutable_auth()->set_action(v1::Auth::ACTION_LOGIN);
  request.mutable_auth()->set_name(name);
  CO_ASSIGN_OR_RETURN(const v1::CommandResponse reply, co_await Send(std::move(request)));
  co_return Outcome{.remark = reply.auth().logged_in() ? "logged in" : "not logged in yet: " + reply.auth().guidance(),
                    .ends_turn = true};
}

Task<Outcome> Driver::FillForm(const v1::FillForm& form) {
  Outcome outcome;
  for (int done = 0; const v1::Fill& field : form.fields()) {
    v1::ModelAction action;
    *action.mutable_fill() = field;
    absl::StatusOr<Outcome> filled = co_await RunCommand(action);
    if (!filled.ok())
      co_return WithContext(filled.status(), absl::StrCat("filled ", done, " of ", form.fields_size(), ", then"));
    absl::StrAppend(&outcome.remark, filled->remark);
    outcome.ends_turn = outcome.ends_turn || filled->ends_turn;
    ++done;
  }
  co_return outcome;
}

absl::Status Driver::PutInVariables(v1::CommandRequest& request) const {
  if (variables_.AreUsedIn(request.navigate().url()) || variables_.AreUsedIn(request.download().url())) {
    return Error(code::kInvalid, "a variable is never put in a URL", "variable_not_allowed");
  }
  std::string* const text = request.has_fill()     ? request.mutable_fill()->mutable_text()
                            : request.has_type()   ? request.mutable_type()->mutable_text()
                            : request.has_select() ? request.mutable_select()->mutable_value()
                                                   : nullptr;
  if (text == nullptr || !variables_.AreUsedIn(*text)) return absl::OkStatus();
  const std::string selector = request.fill().selector() + request.type().selector() + request.select().selector();
  // A ref dies with its document, so the field cannot be on another origin by the time it is filled.
  ASSIGN_OR_RETURN(const auto frame, turn_.lane().session()->workspace().refs.FrameOf(Locator::Parse(selector).ref));
  ASSIGN_OR_RETURN(*text, variables_.FillIn(*text, frame->origin()));
  return absl::OkStatus();
}

Task<Outcome> Driver::RunCommand(const v1::ModelAction& action) {
  CO_RETURN_IF_ERROR(turn_.call().Check());
  if (!turn_.lane().session()) co_return turn_.lane().lost();
  v1::CommandRequest request;
  v1::CommandRequest::GetReflection()
      ->MutableMessage(&request, v1::CommandRequest::descriptor()->FindFieldByName(NameOf(action)))
      ->CopyFrom(ArgumentsOf(action));
  CO_RETURN_IF_ERROR(PutInVariables(request));
  if (request.has_wait())
    request.mutable_wait()->set_ms(request.wait().ms() == 0 ? 1000 : std::min(request.wait().ms(), kMaxWaitMs));
  if (!SelectorsOf(action).empty() && !request.has_download() && request.type().text().size() < 200)
    request.set_timeout_ms(kElementTimeoutMs);
  CO_ASSIGN_OR_RETURN(v1::CommandResponse reply, co_await Send(std::move(request)));
  Outcome outcome;
  CO_RETURN_IF_ERROR(co_await Report(std::move(reply), outcome));
  co_return outcome;
}

Task<> Driver::Report(v1::CommandResponse reply, Outcome& outcome) {
  const v1::Effects& effects = reply.effects();
  outcome.ends_turn = effects.navigation().has_status() || effects.navigation().loading() ||
                      !effects.new_tabs().empty() || reply.has_tab() || reply.has_back();
  if (reply.has_scroll())
    outcome.remark = reply.scroll().scrolled() ? absl::StrCat("now at ", reply.scroll().x() + reply.scroll().y())
                                               : "already at the end";
  if (effects.navigation().status() >= 400) absl::StrAppend(&outcome.remark, " HTTP ", effects.navigation().status());
  for (const auto& tab : effects.new_tabs()) absl::StrAppend(&outcome.remark, " opened the tab ", tab.tab_id());
  const Secrets& secrets = turn_.lane().session() ? turn_.lane().session()->secrets() : spec_.secrets;
  for (const auto& dialog : effects.dialogs()) {
    absl::StrAppend(&outcome.remark, dialog.accepted() ? " accepted " : " dismissed ", dialog.type(), " ",
                    Quote(secrets.Redact(dialog.message())));
  }
  for (const std::string& field : effects.changed_fields())
    absl::StrAppend(&outcome.remark, " the page has since changed ", field);
  if (reply.has_download()) CO_RETURN_IF_ERROR(Keep(std::move(*reply.mutable_download()), outcome));
  while (downloads_due_ > 0) {
    v1::CommandRequest request;
    request.mutable_download();
    absl::StatusOr<v1::CommandResponse> collected = co_await Send(std::move(request));
    const absl::Status kept =
        collected.ok() ? Keep(std::move(*collected->mutable_download()), outcome) : collected.status();
    if (!collected.ok()) downloads_due_ = 0;
    // The action itself worked, and a model that was told otherwise would do it again.
    if (!kept.ok()) absl::StrAppend(&outcome.remark, " but its download failed: ", kept.message());
  }
  co_return absl::OkStatus();
}

absl::Status Driver::Keep(v1::DownloadResult file, Outcome& outcome) {
  if (file_bytes_ + file.size() > kMaxFileBytes)
    return Error(code::kEngineError, "a run's files may have 100 MiB in all", "too_large");
  file_bytes_ += file.size();
  absl::StrAppend(&outcome.remark, " downloaded ", Quote(file.name()), " (", file.size(), " bytes)");
  files_.push_back(std::move(file));
  return absl::OkStatus();
}

}  // namespace browserd
