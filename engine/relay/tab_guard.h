#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <string>

#include "engine/base/loop.h"
#include "engine/egress/proxy.h"
#include "engine/relay/wire.h"

namespace browserd {

// Checks each HTTP request of a tab and its frames, in a Chrome that our proxy cannot stand in front of. It has CDP
// sessions of its own, which the server cannot reach. It must outlive the loop's work.
class TabGuard {
 public:
  // Takes its rules from `route`, and records there what it refuses.
  TabGuard(Loop& loop, Wire& wire, Proxy& proxy, std::shared_ptr<Route> route)
      : loop_(loop), wire_(wire), proxy_(proxy), route_(std::move(route)) {}

  // Calls `then` once the tab, which is still paused, can be let run, or with false if it cannot be guarded.
  void Watch(const std::string& tab, std::function<void(bool)> then);
  void Forget(const std::string& tab);

  // False if the event is not of one of its sessions.
  bool OnEvent(const std::string& session, std::string_view method, const Json& params);

 private:
  void Intercept(const std::string& session, std::string tab);
  Job Decide(std::string session, std::string request, std::string url);
  Task<> Check(const HostPort& server);

  Loop& loop_;
  Wire& wire_;
  Proxy& proxy_;
  std::shared_ptr<Route> route_;
  // The tab that each session is in.
  absl::flat_hash_map<std::string, std::string> sessions_;
  int deciding_ = 0;
};

}  // namespace browserd
