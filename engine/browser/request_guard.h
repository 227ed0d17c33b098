#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "engine/egress/proxy.h"
#include "engine/page/context.h"

namespace browserd {

// Holds a remote context's requests to its route's rules, as far as the protocol allows. It sees the HTTP requests of
// pages, frames and workers, but not WebSockets or WebRTC, nor the address that the browser really dials.
class RequestGuard : public std::enable_shared_from_this<RequestGuard> {
 public:
  // With `checks_addresses`, names must also resolve here to nothing but allowed addresses.
  RequestGuard(Loop& loop, Proxy& proxy, std::shared_ptr<Route> route, bool checks_addresses)
      : loop_(loop), proxy_(proxy), route_(std::move(route)), checks_addresses_(checks_addresses) {}

  // Guards the workers of `context` that belong to no page, for as long as the result is kept. Both the guard and the
  // context must outlive it.
  [[nodiscard]] Subscription WatchWorkers(cdp::Connection& connection, Context& context);

  // Lets a paused request go on with `changes`, or fails it and records why on the route.
  void Pass(std::shared_ptr<cdp::Channel> channel, const Json& paused, Json changes);

 private:
  struct Worker {
    std::shared_ptr<cdp::Channel> channel;
    Subscription to_requests;
  };

  static Job Decide(std::shared_ptr<RequestGuard> self, std::shared_ptr<cdp::Channel> channel, std::string url,
                    Json answer);
  Task<> Check(const std::string& url);
  void Adopt(cdp::Connection& connection, const std::string& session);

  Loop& loop_;
  Proxy& proxy_;
  std::shared_ptr<Route> route_;
  bool checks_addresses_;
  // The servers whose addresses have passed.
  std::set<std::string> passed_;
  std::map<std::string, Worker> workers_;
};

}  // namespace browserd
