#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/browser/lease.h"
#include "engine/page/input_devices.h"

namespace browserd {

struct Tab {
  int number = 0;
  std::shared_ptr<Page> page;
  // The cookie jar and route that it belongs to.
  std::shared_ptr<Lease> window;
  InputDevices input;
  std::string label;
  // The frame that selectors apply to, for as long as the tab shows this document. Null for the main one.
  std::shared_ptr<Frame> chosen_frame;
  int chosen_in_document = 0;
  // Set when a command found its page frozen.
  bool frozen = false;

  std::string id() const;
  const std::shared_ptr<Frame>& current_frame() const;
};

// A session's tabs across its windows, and which of them commands go to.
class Tabs {
 public:
  // Brings the list in line with a window's pages.
  void Sync(const std::shared_ptr<Lease>& window);

  // Takes a window's tabs off the list.
  void Forget(const Lease& window);

  // In the order they were opened.
  const std::vector<std::shared_ptr<Tab>>& all() const { return tabs_; }

  // Null only when there are none.
  const std::shared_ptr<Tab>& active() const { return active_; }
  void Activate(std::shared_ptr<Tab> tab);

  // By id or label. Fails with reason `no_tab`.
  absl::StatusOr<std::shared_ptr<Tab>> Find(std::string_view target) const;
  std::shared_ptr<Tab> Of(const Page& page) const;

  // How many have ever been opened.
  int opened() const { return opened_; }
  Signal<>& changed() { return changed_; }

 private:
  // Makes sure that the active tab is one that exists, and announces the change.
  void Settle();

  std::vector<std::shared_ptr<Tab>> tabs_;
  std::shared_ptr<Tab> active_;
  std::weak_ptr<Tab> active_before_;
  int opened_ = 0;
  Signal<> changed_;
};

}  // namespace browserd
