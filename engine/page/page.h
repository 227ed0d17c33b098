#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/call.h"
#include "engine/cdp/connection.h"
#include "engine/page/frame_tree.h"
#include "engine/page/navigation.h"
#include "engine/page/page_setup.h"
#include "engine/page/traffic.h"

namespace browserd {

class Page;

// An event from a page or one of its frames in another process.
struct PageEvent {
  Page& page;
  const std::shared_ptr<cdp::Channel>& channel;
  std::string_view method;
  const Json& params;
};

// What the pages of one browser context have in common.
struct PageEnvironment {
  Loop& loop;
  std::shared_ptr<cdp::Connection> connection;
  Purpose purpose;
  PageSetup setup;
  Signal<const PageEvent&> events;
};

// One tab.
class Page {
 public:
  // Takes over a target that Chromium has just attached and paused, sets it up and lets it run.
  Page(std::shared_ptr<PageEnvironment> environment, const Json& attachment);

  const std::string& id() const { return id_; }
  cdp::Channel& channel() const { return *frames_.main()->channel(); }
  cdp::Channel& browser() const { return *environment_->connection->browser(); }
  FrameTree& frames() { return frames_; }
  Frame& main_frame() const { return *frames_.main(); }
  Navigation& navigation() { return navigation_; }
  const Traffic& traffic() const { return traffic_; }

  // Sends a setup command to the page and, where it applies to them, to its frames in other processes.
  cdp::Reply Apply(const std::string& method, const Json& params);

  // Waits until `done` holds, which may depend on the page's navigation and traffic. Gives false if `limit` comes
  // first, and fails if the page crashes or closes.
  Task<bool> Until(const Call& call, absl::FunctionRef<bool()> done, Instant limit = Instant::max());

  // Waits until no navigation is pending.
  Task<> AwaitArrival(const Call& call);

  // Waits until the page has been quiet for half a second, or would clearly never be.
  Task<> AwaitNetworkIdle(const Call& call);

 private:
  struct Target {
    std::shared_ptr<cdp::Channel> channel;
    std::vector<Subscription> subscriptions;
  };
  void Adopt(const std::shared_ptr<cdp::Channel>& channel, bool is_main);
  void CatchUp(const std::shared_ptr<cdp::Channel>& channel);
  void OnEvent(const std::shared_ptr<cdp::Channel>& channel, std::string_view method, const Json& params);

  std::shared_ptr<PageEnvironment> environment_;
  std::string id_;
  FrameTree frames_;
  Navigation navigation_;
  Traffic traffic_;
  std::map<std::string, Target> targets_;
  std::pair<cdp::Reply, Subscription> catching_up_;
  Signal<> changed_;
};

// The parameters of Target.setAutoAttach, by which new targets of one type wait until we have set them up.
Json AutoAttachTo(std::string_view type);

// Cancels `call` with `timeout`, reason `page_frozen`, if the page stops answering, for as long as the result is kept.
[[nodiscard]] Subscription WatchForFreeze(const Call& call, std::shared_ptr<Page> page);

}  // namespace browserd
