#include "engine/session/effect_log.h"

#include "policy/entered_text.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr int kMaxOfAKind = 20;
constexpr size_t kMaxUrlChars = 8000;

}  // namespace

void EffectLog::OnEvent(const PageEvent& event, const Tabs& tabs) {
  if (event.method == "Runtime.bindingCalled" && StringAt(event.params, "name") == "reportToServer") OnReport(event);
  if (event.method == "Page.windowOpen") tabs_expected_ = tabs.opened() + 1;
  if (!tabs.active() || tabs.active()->page.get() != &event.page) return;
  const bool arrived =
      event.method == "Page.frameNavigated" && StringAt(event.params, "frame", "id") == event.page.id();
  if (arrived ||
      (event.method == "Page.navigatedWithinDocument" && StringAt(event.params, "frameId") == event.page.id())) {
    effects_.mutable_navigation()->set_url(FirstChars(event.page.navigation().url(), kMaxUrlChars));
    loaded_document_ = loaded_document_ || arrived;
  }
}

void EffectLog::OnReport(const PageEvent& event) {
  const Json report = ParseJson(StringAt(event.params, "payload")).value_or(Json());
  if (FlagAt(report, "stoppedSubmission")) {
    for (const auto& [id, frame] : event.page.frames().all()) {
      if (frame->channel() == event.channel && frame->world() == IntAt(event.params, "executionContextId"))
        late_submission_ = frame;
    }
    return;
  }
  // Many fields dress their text up only once they have lost the focus.
  const bool reformatted = report.contains("was") && IsReformatting(StringAt(report, "was"), StringAt(report, "now"));
  if (!reformatted && effects_.changed_fields_size() < kMaxOfAKind)
    effects_.add_changed_fields(StringAt(report, "changedField"));
}

void EffectLog::OnDialog(const Dialog& dialog) {
  if (effects_.dialogs_size() == kMaxOfAKind) return;
  v1::Effects::Dialog& added = *effects_.add_dialogs();
  added.set_type(dialog.type);
  added.set_message(dialog.message);
  added.set_accepted(dialog.accepted);
}

void EffectLog::OnDownload(const std::string& name, const std::string& url) {
  if (effects_.downloads_size() == kMaxOfAKind) return;
  v1::Effects::Download& added = *effects_.add_downloads();
  added.set_name(name);
  added.set_url(url);
}

Task<> EffectLog::AwaitNewTabs(const Call& call, Tabs& tabs) {
  const Instant limit = call.now() + 1s;
  const int expected = std::exchange(tabs_expected_, 0);
  CO_RETURN_IF_ERROR(co_await call.UntilOr(limit, tabs.changed(), [&] { return tabs.opened() >= expected; }));
  if (expected == 0 || tabs.all().empty() || tabs.all().back()->number < expected) co_return absl::OkStatus();
  const std::shared_ptr<Page> page = tabs.all().back()->page;
  const auto has_url = [&] {
    return page->navigation().url() != "about:blank" || !page->navigation().latest().error.empty();
  };
  // It may close itself, or stay blank for its opener to write in.
  std::ignore = co_await page->Until(call, has_url, std::min(limit, call.now() + 300ms));
  co_return call.Check();
}

v1::Effects EffectLog::Take(const Tabs& tabs) {
  if (const auto& tab = tabs.active()) {
    const Navigation& navigation = tab->page->navigation();
    if (loaded_document_ && navigation.shown().status != 0)
      effects_.mutable_navigation()->set_status(navigation.shown().status);
  }
  for (const auto& tab : tabs.all()) {
    if (tab->number <= tabs_reported_) continue;
    const Navigation& navigation = tab->page->navigation();
    v1::Effects::NewTab& added = *effects_.add_new_tabs();
    added.set_tab_id(tab->id());
    added.set_url(FirstChars(navigation.pending() ? navigation.latest().url : navigation.url(), kMaxUrlChars));
  }
  tabs_reported_ = tabs.opened();
  loaded_document_ = false;
  return std::exchange(effects_, {});
}

}  // namespace browserd
