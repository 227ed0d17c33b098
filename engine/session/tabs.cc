#include "engine/session/tabs.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "policy/text.h"

namespace browserd {

std::string Tab::id() const { return absl::StrCat("t", number); }

const std::shared_ptr<Frame>& Tab::current_frame() const {
  return chosen_frame && chosen_in_document == page->navigation().document() ? chosen_frame : page->frames().main();
}

void Tabs::Sync(const std::shared_ptr<Lease>& window) {
  const auto& pages = window->context().pages();
  std::erase_if(tabs_,
                [&](const auto& tab) { return tab->window == window && !std::ranges::contains(pages, tab->page); });
  for (const auto& page : pages) {
    if (Of(*page)) continue;
    tabs_.push_back(std::make_shared<Tab>(++opened_, page, window, InputDevices(page->frames().main()->channel())));
  }
  Settle();
}

void Tabs::Forget(const Lease& window) {
  std::erase_if(tabs_, [&](const auto& tab) { return tab->window.get() == &window; });
  Settle();
}

void Tabs::Settle() {
  if (!std::ranges::contains(tabs_, active_)) {
    const auto before = active_before_.lock();
    active_ = std::ranges::contains(tabs_, before) ? before : tabs_.empty() ? nullptr : tabs_.back();
  }
  changed_.Emit();
}

void Tabs::Activate(std::shared_ptr<Tab> tab) {
  if (tab != active_) active_before_ = std::exchange(active_, std::move(tab));
  changed_.Emit();
}

absl::StatusOr<std::shared_ptr<Tab>> Tabs::Find(std::string_view target) const {
  for (const auto& tab : tabs_) {
    if (!target.empty() && (tab->id() == target || tab->label == target)) return tab;
  }
  const std::string ids = absl::StrJoin(tabs_, ", ", [](std::string* out, const auto& tab) { out->append(tab->id()); });
  return Error(code::kEngineError, absl::StrCat("there is no tab ", Quote(target), "; the open ones are ", ids),
               "no_tab");
}

std::shared_ptr<Tab> Tabs::Of(const Page& page) const {
  const auto found = std::ranges::find(tabs_, &page, [](const auto& tab) { return tab->page.get(); });
  return found == tabs_.end() ? nullptr : *found;
}

}  // namespace browserd
