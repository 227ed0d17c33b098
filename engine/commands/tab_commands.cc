// Tabs, windows and frames.
#include <absl/strings/str_cat.h>

#include "engine/commands/handlers.h"
#include "engine/commands/opening.h"
#include "engine/page/content.h"
#include "policy/text.h"

namespace browserd {
namespace {

// Asks the browser and not the page, which may be frozen.
Task<v1::Tab> Describe(const Scope& scope, const Tab& tab) {
  const auto about =
      co_await tab.window->context().browser().Send(scope.call, "Target.getTargetInfo", {{"targetId", tab.page->id()}});
  CO_RETURN_IF_ERROR(scope.call.Check());
  const Navigation& navigation = tab.page->navigation();
  v1::Tab described;
  described.set_tab_id(tab.id());
  if (!tab.label.empty()) described.set_label(tab.label);
  if (about.ok()) described.set_title(FirstChars(StringAt(*about, "targetInfo", "title"), kMaxTitleChars));
  described.set_url(FirstChars(
      navigation.pending() && navigation.document() == 0 ? navigation.latest().url : navigation.url(), 8000));
  described.set_type("page");
  described.set_active(&tab == scope.workspace().tabs.active().get());
  co_return described;
}

Task<> CloseTab(Scope& scope, const std::shared_ptr<Tab>& tab) {
  Tabs& tabs = scope.workspace().tabs;
  if (tabs.all().size() == 1)
    co_return Error(code::kEngineError, "the last tab cannot be closed; close the session", "last_tab");
  CO_RETURN_IF_ERROR(co_await tab->window->context().browser().Send(scope.call, "Target.closeTarget",
                                                                    {{"targetId", tab->page->id()}}));
  CO_RETURN_IF_ERROR(
      co_await scope.call.Until(tabs.changed(), [&] { return !std::ranges::contains(tabs.all(), tab); }));
  scope.workspace().DropEmptyWindows();
  co_return absl::OkStatus();
}

absl::StatusOr<std::optional<Url>> ClearUrlIfAny(Scope& scope, const std::string& text) {
  if (text.empty()) return std::nullopt;
  return ClearUrl(scope, text);
}

Task<> NewTab(Scope& scope, const v1::TabCommand& args) {
  static constexpr std::string_view kDigits = "0123456789";
  const std::string& label = args.label();
  const bool looks_like_id =
      label.size() > 1 && label[0] == 't' && label.find_first_not_of(kDigits, 1) == std::string::npos;
  if (looks_like_id || scope.workspace().tabs.Find(label).ok())
    co_return Invalid(absl::StrCat("the label ", Quote(label), " is taken"));
  CO_ASSIGN_OR_RETURN(const std::optional<Url> url, ClearUrlIfAny(scope, args.url()));
  CO_RETURN_IF_ERROR(co_await OpenTab(scope, scope.tab->window));
  scope.tab->label = label;
  co_return url ? (co_await OpenPage(scope, *url)).status() : absl::OkStatus();
}

Task<v1::TabResult> ManageTabs(Scope& scope, const v1::TabCommand& args) {
  Tabs& tabs = scope.workspace().tabs;
  std::shared_ptr<Tab> affected;
  if (args.action() == v1::TabCommand::ACTION_NEW) {
    CO_RETURN_IF_ERROR(co_await NewTab(scope, args));
    affected = scope.tab;
  } else if (args.action() == v1::TabCommand::ACTION_SWITCH) {
    if (args.target().empty()) co_return Invalid("target is required to switch");
    CO_ASSIGN_OR_RETURN(affected, tabs.Find(args.target()));
    CO_RETURN_IF_ERROR(scope.workspace().interceptor.CheckFence(affected->page->navigation().url()));
    tabs.Activate(affected);
    affected->page->channel().Start("Page.bringToFront");
  } else if (args.action() == v1::TabCommand::ACTION_CLOSE) {
    CO_ASSIGN_OR_RETURN(affected, args.target().empty() ? scope.tab : tabs.Find(args.target()));
    CO_RETURN_IF_ERROR(scope.workspace().interceptor.CheckFence(affected->page->navigation().url()));
  }
  v1::TabResult result;
  if (affected) {
    CO_ASSIGN_OR_RETURN(const v1::Tab described, co_await Describe(scope, *affected));
    result.set_tab_id(described.tab_id());
    if (described.has_label()) result.set_label(described.label());
    result.set_title(described.title());
    result.set_url(described.url());
  }
  if (args.action() == v1::TabCommand::ACTION_CLOSE) CO_RETURN_IF_ERROR(co_await CloseTab(scope, affected));
  for (const auto& tab : std::vector(tabs.all())) {
    CO_ASSIGN_OR_RETURN(*result.add_tabs(), co_await Describe(scope, *tab));
  }
  co_return result;
}

Task<v1::WindowNewResult> WindowNew(Scope& scope, const v1::WindowNew& args) {
  if (args.has_viewport()) CO_RETURN_IF_ERROR(CheckViewport(args.viewport()));
  CO_ASSIGN_OR_RETURN(const std::optional<Url> url, ClearUrlIfAny(scope, args.url()));
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Lease> window,
                      co_await scope.sessions.AddWindow(scope.call, scope.session()));
  Tabs& tabs = scope.workspace().tabs;
  scope.tab = tabs.Of(*window->context().pages().at(0));
  tabs.Activate(scope.tab);
  if (args.has_viewport()) {
    CO_RETURN_IF_ERROR(co_await window->context().Configure(
        scope.call, {{"Emulation.setDeviceMetricsOverride", DeviceMetrics(args.viewport())}}));
  }
  if (url) CO_RETURN_IF_ERROR(co_await OpenPage(scope, *url));
  v1::WindowNewResult result;
  result.set_tab_id(scope.tab->id());
  result.set_total(static_cast<int>(tabs.all().size()));
  co_return result;
}

Task<v1::FrameResult> ChooseFrame(Scope& scope, const v1::FrameCommand& args) {
  std::shared_ptr<Frame> chosen;
  if (args.target() != "main") {
    CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.target()));
    CO_RETURN_IF_ERROR(co_await scope.Ask(locator, "rememberFrame"));
    CO_ASSIGN_OR_RETURN(const std::string id, co_await FrameIdOf(scope.call, *locator.frame, "rememberedElement"));
    chosen = scope.page().frames().Find(id);
    if (!chosen) co_return Error(code::kEngineError, "that frame has no document yet", "not_found");
  }
  scope.tab->chosen_frame = chosen;
  scope.tab->chosen_in_document = scope.page().navigation().document();
  v1::FrameResult result;
  result.set_frame(args.target());
  co_return result;
}

}  // namespace

void AddTabCommands(Handlers& handlers) {
  handlers.Add(ManageTabs);
  handlers.Add(WindowNew);
  handlers.Add(ChooseFrame);
}

}  // namespace browserd
