#pragma once

#include <map>
#include <memory>

#include "engine/desktop/desktop.h"

namespace browserd {

// The desktops that are connected to this server: at most one for each agent and user.
class DesktopRegistry final : public Desktops {
 public:
  // Takes the place of the owner's older one. It is on offer until the result is dropped or its connection ends.
  [[nodiscard]] Subscription Add(const Owner& owner, std::shared_ptr<Desktop> desktop);

  std::optional<PrivateHosts> Find(const Owner& owner) const override;
  Task<Remote> Connect(Call call, Owner owner, bool own_jar) override;

 private:
  std::shared_ptr<Desktop> Online(const Owner& owner) const;

  std::map<Owner, std::shared_ptr<Desktop>> desktops_;
};

// How a desktop's connection ends when a newer one has taken its place. `browserd connect` does not try again then.
absl::Status Replaced();

}  // namespace browserd
