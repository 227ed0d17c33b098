#include "engine/session/workspace.h"

namespace browserd {

Workspace::Workspace(Purpose purpose) : purpose_(purpose) {
  subscriptions_ = {
      dialogs.answered().Subscribe([this](const Dialog& dialog) { effects.OnDialog(dialog); }),
      downloads.on_begin().Subscribe(
          [this](const std::string& name, const std::string& url) { effects.OnDownload(name, url); }),
  };
}

Task<std::shared_ptr<Lease>> Workspace::AddWindow(const Call& call, Admission::Slot slot, std::shared_ptr<Lease> lease,
                                                  Subscription on_crash) {
  Context& context = lease->context();
  if (lease->remote() != nullptr && !At(context.setup().at("Fetch.enable"), "patterns").empty()) {
    interceptor.is_remote = true;
    // What a session's earlier window was given would turn the guard off.
    for (const auto& [method, params] : interceptor.Setup()) setup_[method] = params;
  }
  Window& window = windows_.emplace_back(std::move(slot), lease);
  window.subscriptions = {
      context.events().Subscribe([this, remote = lease->remote()](const PageEvent& event) { OnEvent(event, remote); }),
      context.pages_changed().Subscribe([this, lease] { tabs.Sync(lease); }), std::move(on_crash)};
  if (purpose_ == Purpose::kCommands) window.subscriptions.push_back(downloads.Allow(*lease));
  tabs.Sync(lease);
  CO_RETURN_IF_ERROR(co_await context.Configure(call, setup_));
  co_return lease;
}

void Workspace::DropEmptyWindows() {
  const auto is_empty = [](const Window& window) { return window.lease->context().pages().empty(); };
  windows_.erase(std::remove_if(windows_.begin() + 1, windows_.end(), is_empty), windows_.end());
}

void Workspace::DropWindow(const Lease& window) {
  const auto dropped = std::ranges::find(windows_, &window, [](const Window& known) { return known.lease.get(); });
  if (dropped == windows_.end()) return;
  const auto heir = std::ranges::find(windows_, nullptr, &Window::slot);
  if (heir != windows_.end()) std::swap(heir->slot, dropped->slot);
  window.route().Close();
  tabs.Forget(window);
  windows_.erase(dropped);
}

std::vector<std::shared_ptr<Lease>> Workspace::windows() const {
  return {std::from_range, windows_ | std::views::transform(&Window::lease)};
}

Task<> Workspace::Configure(const Call& call, const PageSetup& setup) {
  for (const auto& window : windows()) CO_RETURN_IF_ERROR(co_await window->context().Configure(call, setup));
  for (const auto& [method, params] : setup) setup_[method] = params;
  co_return absl::OkStatus();
}

void Workspace::OnEvent(const PageEvent& event, RemoteTraffic* remote) {
  dialogs.OnEvent(event);
  interceptor.OnEvent(event, remote);
  if (purpose_ == Purpose::kCommands) {
    network.OnEvent(event);
    console.OnEvent(event);
    effects.OnEvent(event, tabs);
  }
  events_.Emit(event);
}

}  // namespace browserd
