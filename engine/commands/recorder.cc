#include "engine/commands/recorder.h"

#include "policy/text.h"

namespace browserd {

namespace {

using Settings = v1::BrowserSettings;

// The reply waits for it, because the next command would change the page.
constexpr Duration kScreenshotLimit = 1s;

bool WantsScreenshot(const Settings& settings, const absl::Status& outcome) {
  if (settings.screenshots() == Settings::SCREENSHOTS_NEVER) return false;
  // The page would not answer, or the caller has gone.
  if (ReasonOf(outcome) == "page_frozen" || Is(outcome, code::kCallCancelled)) return false;
  if (settings.screenshots() == Settings::SCREENSHOTS_ALWAYS) return true;
  return !outcome.ok() && !absl::IsInvalidArgument(outcome) && !absl::IsPermissionDenied(outcome) &&
         !absl::IsResourceExhausted(outcome) && !Is(outcome, code::kConfirmationRequired);
}

}  // namespace

Job Recorder::Record(const SessionSpec& spec, std::shared_ptr<Session> session, Entry entry) {
  const Duration took = loop_.Now() - entry.began;
  journal_.metrics().CountCommand(spec.owner.agent, entry.command, took, CodeOf(entry.outcome));
  Json& row = entry.fields;
  row.update({{"command", entry.command}, {"ms", Millis(took)}});
  // Messages are left out, since they can quote the page and what was typed.
  if (!entry.outcome.ok()) row.update({{"code", CodeOf(entry.outcome)}, {"reason", ReasonOf(entry.outcome)}});
  if (!session) co_return NoteFor(spec, "command", std::move(row));

  const Settings& settings = session->profile().settings;
  if (settings.log_content() != Settings::LOG_CONTENT_NONE) {
    if (!entry.title.empty()) row["title"] = entry.title;
    if (!entry.text.empty()) row["characters"] = CountChars(entry.text);
    if (!entry.text.empty() && settings.log_content() == Settings::LOG_CONTENT_FULL)
      row["text"] = FirstChars(entry.text, 8000);
  }
  if (journal_.keeps_rows() && WantsScreenshot(settings, entry.outcome)) {
    const absl::StatusOr<std::string> id = co_await Guard(KeepScreenshot(session));
    row[id.ok() ? "screenshot" : "noScreenshot"] = id.value_or(CodeOf(id.status()));
  }
  session->Note("command", std::move(row));
}

Task<std::string> Recorder::KeepScreenshot(std::shared_ptr<Session> session) {
  const Call call = session->life().Within(kScreenshotLimit);
  CO_RETURN_IF_ERROR(call.Check());
  const std::shared_ptr<Tab> tab = session->workspace().tabs.active();
  if (!tab || tab->frozen || tab->page->navigation().pending() || !tab->page->navigation().shown().error.empty() ||
      !IsWebUrl(tab->page->navigation().url())) {
    co_return Error(code::kNoPage, "there is nothing to see");
  }
  CO_ASSIGN_OR_RETURN(std::string jpeg, co_await camera_(call, session));
  co_return co_await journal_.KeepScreenshot(call, session->spec().owner, std::move(jpeg));
}

void AddWhatWasRead(const v1::CommandResponse& response, Recorder::Entry& entry) {
  entry.title = response.has_session_open() ? response.session_open().page().title() : response.navigate().title();
  if (response.has_snapshot()) entry.text = response.snapshot().snapshot();
  if (response.has_get()) entry.text = response.get().text();
  if (response.has_content()) {
    entry.title = response.content().title();
    entry.text = response.content().content();
  }
}

}  // namespace browserd
