#include "engine/session/memory_watch.h"

#include <absl/strings/numbers.h>

#include <ranges>
#include <set>

#include "engine/browser/machine.h"

namespace browserd {
namespace {

constexpr Duration kCheckInterval = 500ms;
// Pages full of adverts reach about half of this.
constexpr size_t kMaxProcesses = 100;

class MemoryWatch {
 public:
  explicit MemoryWatch(const Lease& window)
      : window_(window),
        to_events_(window.context().events().Subscribe([this](const PageEvent& event) { OnEvent(event); })) {}

  bool IsOverLimit() {
    const Chromium& chromium = window_.chromium();
    std::erase_if(targets_,
                  [](const auto& entry) { return !entry.first->ended().ok() || entry.first.use_count() == 1; });
    std::set<pid_t> processes;
    for (const cdp::Reply& search : targets_ | std::views::values) {
      const std::string id = StringAt(search.Peek(), "searchId");
      if (pid_t pid = 0; absl::SimpleAtoi(id.substr(0, id.find('.')), &pid)) processes.insert(pid);
    }
    int64_t bytes = 0;
    for (const pid_t pid : processes) bytes += PrivateMemoryOf(pid);
    return processes.size() > kMaxProcesses || bytes > 2 * chromium.max_page_bytes() ||
           streamed_.Estimate(chromium.browser_bytes(), window_.route().bytes_received()) > chromium.max_page_bytes();
  }

 private:
  // The first tab's own process is left to Chromium's check of each one, so a plain page is never asked.
  void OnEvent(const PageEvent& event) {
    const auto& pages = window_.context().pages();
    if (event.method != "Page.frameNavigated" || pages.empty() || event.channel.get() == &pages[0]->channel()) return;
    const std::shared_ptr<Frame> parent = event.page.frames().Find(StringAt(event.params, "frame", "parentId"));
    if (parent && parent->channel() == event.channel) return;
    // The protocol has no way to ask which process a frame is in, but a search's id starts with it.
    event.channel->Start("DOM.enable");
    targets_[event.channel] = event.channel->Start("DOM.performSearch", {{"query", "<nothing>"}});
    event.channel->Start("DOM.disable");
  }

  const Lease& window_;
  std::map<std::shared_ptr<cdp::Channel>, cdp::Reply> targets_;
  Deposit streamed_;
  Subscription to_events_;
};

Job Check(Call life, std::weak_ptr<MemoryWatch> weak, std::function<void()> on_excess) {
  do {
    if (weak.expired()) co_return;
    if (weak.lock()->IsOverLimit()) co_return on_excess();
  } while ((co_await life.Sleep(kCheckInterval)).ok());
}

}  // namespace

Subscription WatchMemory(Loop& loop, const Lease& window, std::function<void()> on_excess) {
  const Call life(loop);
  const auto watch = std::make_shared<MemoryWatch>(window);
  loop.Spawn(Check(life, watch, std::move(on_excess)));
  return {nullptr, [life, owned = watch](void*) mutable {
            owned.reset();
            life.Cancel(absl::CancelledError());
          }};
}

}  // namespace browserd
