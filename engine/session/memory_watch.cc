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
    for (Target& target : targets_ | std::views::values) processes.insert(target.Process());
    processes.erase(0);
    int64_t bytes = 0;
    for (const pid_t pid : processes) bytes += PrivateMemoryOf(pid);
    return processes.size() > kMaxProcesses || bytes > 2 * chromium.max_page_bytes() ||
           streamed_.Estimate(chromium.browser_bytes(), window_.route().bytes_received()) > chromium.max_page_bytes();
  }

 private:
  struct Target {
    // As last answered, or 0.
    pid_t Process() {
      const std::string id = search ? StringAt(search->Peek(), "searchId") : "";
      if (pid_t answer = 0; absl::SimpleAtoi(id.substr(0, id.find('.')), &answer)) pid = answer;
      return pid;
    }

    std::optional<cdp::Reply> search;
    pid_t pid = 0;
  };

  void OnEvent(const PageEvent& event) {
    FrameTree& frames = event.page.frames();
    if (event.method == "Target.attachedToTarget") {
      // Now, because a frame that is busy from its first script on would never answer.
      if (const auto frame = frames.Find(StringAt(event.params, "targetInfo", "targetId")))
        AskForProcess(frame->channel());
    } else if (event.method == "Page.frameNavigated") {
      // The first tab's own process is left to Chromium's check of each one, so a plain page is never asked.
      const auto& pages = window_.context().pages();
      if (pages.empty() || event.channel.get() == &pages[0]->channel()) return;
      const auto parent = frames.Find(StringAt(event.params, "frame", "parentId"));
      if (!parent || parent->channel() != event.channel) AskForProcess(event.channel);
    }
  }

  // The protocol has no way to ask which process a frame is in, but a search's id starts with it.
  void AskForProcess(const std::shared_ptr<cdp::Channel>& channel) {
    Target& target = targets_[channel];
    target.pid = target.Process();
    channel->Start("DOM.enable");
    target.search = channel->Start("DOM.performSearch", {{"query", "<nothing>"}});
    channel->Start("DOM.disable");
  }

  const Lease& window_;
  std::map<std::shared_ptr<cdp::Channel>, Target> targets_;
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
