#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "engine/base/task.h"
#include "engine/egress/resolver.h"
#include "engine/egress/route.h"

namespace browserd {

// Answered by the proxy itself, with 407 and then 204, so that a new context learns its password before any page runs.
inline constexpr std::string_view kProxyGreetingHost = "browserd.invalid";

// The HTTP proxy that all of Chromium's traffic goes through. It listens on loopback, on a thread of its own, and
// serves only those who know a route's password. Thread-safe.
class Proxy {
 public:
  Proxy();
  ~Proxy();

  uint16_t port() const { return port_; }

  // The route is forgotten when the last reference goes; close it first to end its connections.
  std::shared_ptr<Route> NewRoute();

  // The same with a chosen password. An empty one serves those who give none.
  std::shared_ptr<Route> NewRoute(std::string password);

  // Keeps pages away from a port that browserd listens on.
  void ProtectPort(uint16_t port);

  // For a browser that dials by itself: fails unless every address that `server` has here would be allowed.
  Task<> CheckAddresses(HostPort server, std::shared_ptr<const EgressRules> rules);

 private:
  friend class ProxyConnection;

  Job Accept();
  std::shared_ptr<Route> FindRoute(const std::string& password);
  OwnPorts own_ports();

  asio::io_context io_{1};
  Resolver resolver_;
  asio::ip::tcp::acceptor acceptor_;
  uint16_t port_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Route>> routes_;
  OwnPorts own_ports_;
  std::jthread thread_;
};

}  // namespace browserd
