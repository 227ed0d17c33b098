#pragma once

#include <set>
#include <string>

#include "engine/page/context.h"

namespace browserd {

// Empties a context after a read, so that its renderer, with the code and fonts that it has loaded, can serve another
// read of the same origin. It watches the read for anything that the protocol cannot take back, and then refuses.
class Wiper {
 public:
  // The context must be as good as new, and must outlive this.
  Wiper(Context& context, std::string origin);

  // Leaves one new, blank tab. The context's connections must have been cut, and stay so.
  Task<> Wipe(const Call& call);

  // Can still become true just after a wipe, when news of the page arrives late.
  bool stained() const { return stained_; }

 private:
  void OnPageEvent(const PageEvent& event);
  Task<std::shared_ptr<Page>> ReplaceTab(const Call& call);

  Context& context_;
  std::string origin_;
  bool stained_ = false;
  std::set<std::string> open_requests_;
  Signal<> requests_changed_;
  Subscription to_pages_;
  Subscription to_workers_;
};

}  // namespace browserd
