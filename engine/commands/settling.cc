#include "engine/commands/settling.h"

#include "engine/session/loading.h"

namespace browserd {

Aftermath::Aftermath(const Scope& scope)
    : tab_(scope.tab),
      document_(tab_->page->navigation().document()),
      loader_(tab_->page->navigation().latest().loader) {}

Task<> Aftermath::Await(Scope& scope) const {
  const Navigation& navigation = tab_->page->navigation();
  const auto attempted = [&] { return navigation.latest().loader != loader_ || navigation.document() != document_; };
  absl::Status waited;
  if (navigation.pending() || navigation.document() != document_) {
    waited = co_await AwaitLoad(scope.call, *tab_->page, v1::LOAD_STATE_LOAD, 2s);
  }
  if (waited.ok() && attempted()) {
    const absl::Status arrival = CheckArrival(navigation, tab_->window->route());
    if (!arrival.ok()) co_return WithContext(arrival, "the action was carried out, but its page did not open");
  }
  if (waited.ok()) waited = co_await scope.workspace().effects.AwaitNewTabs(scope.call, scope.workspace().tabs);
  if (ReasonOf(waited) == cdp::kTargetClosed) co_return absl::OkStatus();
  if (!Is(waited, code::kTimeout)) co_return waited;
  scope.still_loading = navigation.pending() || !navigation.parsed_at();
  co_return absl::OkStatus();
}

}  // namespace browserd
