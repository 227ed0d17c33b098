#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/page/console_log.h"
#include "engine/page/content.h"
#include "engine/page/interceptor.h"
#include "engine/page/network_log.h"
#include "engine/page/snapshot.h"
#include "engine/session/admission.h"
#include "engine/session/attendance.h"
#include "engine/session/downloads.h"
#include "engine/session/effect_log.h"
#include "engine/session/run_memory.h"

namespace browserd {

// A session's windows and tabs, and everything that is remembered of them from one command to the next.
class Workspace {
 public:
  explicit Workspace(Purpose purpose);

  // Takes over a browser context, and gives it the setup that the others have.
  Task<std::shared_ptr<Lease>> AddWindow(const Call& call, Admission::Slot slot, std::shared_ptr<Lease> lease,
                                         Subscription on_crash);

  // Gives up the windows, other than the first, that have no tab left.
  void DropEmptyWindows();

  // Gives up one of several windows with all its tabs. Its slot goes to a window that has none.
  void DropWindow(const Lease& window);

  std::vector<std::shared_ptr<Lease>> windows() const;

  // Applies to every window, now and later.
  Task<> Configure(const Call& call, const PageSetup& setup);
  const PageSetup& setup() const { return setup_; }

  Signal<const PageEvent&>& events() { return events_; }

 private:
  struct Window {
    Admission::Slot slot;
    std::shared_ptr<Lease> lease;
    std::vector<Subscription> subscriptions;
  };
  void OnEvent(const PageEvent& event, RemoteTraffic* remote);

  Purpose purpose_;
  PageSetup setup_;
  Signal<const PageEvent&> events_;
  std::vector<Window> windows_;
  std::vector<Subscription> subscriptions_;

 public:
  Tabs tabs;
  Dialogs dialogs;
  Downloads downloads;
  EffectLog effects;
  Interceptor interceptor;
  NetworkLog network;
  ConsoleLog console;
  RefBook refs;
  Snapshotter snapshotter{refs};

  std::string clipboard;

  // Kept so that they can be continued and compared.
  struct LatestSnapshot {
    std::vector<Row> rows;
    RowFilter filter;
    bool urls = false;
  } latest_snapshot;
  // What `content` has read beyond its latest part, and the request that would continue there.
  struct UnsentContent {
    Content content;
    std::string continuation;
  } unsent_content;
  std::string latest_script_result;
  RunMemory run_memory;
  // False once it may hold something private, or has had its one try on Browser-Use.
  bool may_fall_back = true;
  Attendance attendance;

  // Cancelled to end the screencast.
  std::optional<Call> screencast;
};

}  // namespace browserd
