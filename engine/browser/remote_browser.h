#pragma once

#include <functional>
#include <memory>
#include <string>

#include "browserd/v1/common.pb.h"
#include "engine/cdp/connection.h"
#include "engine/egress/route.h"

namespace browserd {

// A way to a browser that we did not launch.
struct Remote {
  v1::Engine engine = v1::ENGINE_CDP;
  std::shared_ptr<cdp::Transport> transport;
  // Whether the session gets a browser context of its own, or the pages that it opens in the default one.
  bool own_context = true;
  // Whether the browser may be on our network, so that what a name resolves to here says something about it.
  bool shares_network = false;
  // If set, the window's route, for a transport that learns why connections failed and records that on it.
  std::shared_ptr<Route> route;
  // Dropped when the browser is no longer needed, after the transport has been closed.
  std::shared_ptr<void> claim;
};

// The connection to such a browser. It leaves alone the targets that no context of ours takes, and ends if the browser
// stops answering.
class RemoteBrowser {
 public:
  // Fails with `unreachable` or `unsupported`.
  static Task<std::shared_ptr<RemoteBrowser>> Open(const Call& call, Remote remote);

  RemoteBrowser(Loop& loop, Remote remote);
  RemoteBrowser(const RemoteBrowser&) = delete;
  RemoteBrowser& operator=(const RemoteBrowser&) = delete;
  ~RemoteBrowser();

  const Remote& remote() const { return remote_; }
  const std::shared_ptr<cdp::Connection>& connection() const { return connection_; }
  const std::string& version() const { return version_; }
  const std::string& user_agent() const { return user_agent_; }

 private:
  Remote remote_;
  Call life_;
  std::shared_ptr<cdp::Connection> connection_;
  Subscription to_targets_;
  std::string version_;
  std::string user_agent_;
};

// A failure to set a remote browser up, as its caller is to hear it: silence and a lost connection are `unreachable`.
absl::Status ExplainRemote(const absl::Status& failure, v1::Engine engine);

}  // namespace browserd
