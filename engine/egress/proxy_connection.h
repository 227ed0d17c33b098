#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <memory>
#include <string>

#include "engine/base/task.h"
#include "engine/egress/proxy_request.h"
#include "engine/egress/route.h"

namespace browserd {

class Proxy;

// One connection from Chromium. It serves one route and one server for its whole life, so responses can be passed on
// unparsed: nothing that a server sends can be taken for another server's answer.
class ProxyConnection : public std::enable_shared_from_this<ProxyConnection> {
 public:
  static void Start(Proxy& proxy, asio::ip::tcp::socket client);

  ProxyConnection(Proxy& proxy, asio::ip::tcp::socket client);

 private:
  // These throw when a socket fails.
  Job Serve();
  Task<ProxyRequest> ReadRequest();
  Task<> Connect(const HostPort& server);
  Job ForwardRequests(ProxyRequest first);
  Job ForwardBytes(uint64_t count);
  Job ReturnResponses();

  void Run(Job job);
  void Close();

  Proxy& proxy_;
  asio::ip::tcp::socket client_;
  asio::ip::tcp::socket server_;
  // Read from the client but not yet dealt with.
  std::string unread_;
  std::shared_ptr<Route> route_;
  Route::Ticket ticket_;
  bool response_due_ = false;
};

}  // namespace browserd
