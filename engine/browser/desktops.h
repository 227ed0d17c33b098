#pragma once

#include <optional>

#include "engine/browser/remote_browser.h"
#include "policy/agents.h"

namespace browserd {

// The people's own browsers that are online.
class Desktops {
 public:
  virtual ~Desktops() = default;

  // The private hosts that the owner lets pages reach there; nothing if their desktop is not online.
  virtual std::optional<PrivateHosts> Find(const Owner& owner) const = 0;

  // A connection for one window. With `own_jar`, its tabs must not get the person's cookies.
  virtual Task<Remote> Connect(Call call, Owner owner, bool own_jar) = 0;
};

}  // namespace browserd
