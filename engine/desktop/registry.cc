#include "engine/desktop/registry.h"

namespace browserd {

absl::Status Replaced() {
  return Error(code::kSessionLost, "another `browserd connect` for the same agent and user has taken over", "replaced");
}

Subscription DesktopRegistry::Add(const Owner& owner, std::shared_ptr<Desktop> desktop) {
  if (const auto older = std::exchange(desktops_[owner], desktop)) older->connection().Cancel(Replaced());
  return {nullptr, [this, owner, desktop](void*) {
            if (const auto found = desktops_.find(owner); found != desktops_.end() && found->second == desktop)
              desktops_.erase(found);
          }};
}

std::shared_ptr<Desktop> DesktopRegistry::Online(const Owner& owner) const {
  const auto found = desktops_.find(owner);
  return found != desktops_.end() && found->second->connection().Check().ok() ? found->second : nullptr;
}

std::optional<PrivateHosts> DesktopRegistry::Find(const Owner& owner) const {
  const std::shared_ptr<Desktop> desktop = Online(owner);
  return desktop ? std::optional(desktop->private_hosts()) : std::nullopt;
}

Task<Remote> DesktopRegistry::Connect(Call, Owner owner, bool own_jar) {
  const std::shared_ptr<Desktop> desktop = Online(owner);
  if (!desktop) co_return Error(code::kSessionLost, "the desktop is offline", "disconnected");
  co_return desktop->OpenChannel(own_jar);
}

}  // namespace browserd
