#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <thread>

namespace browserd::testing {

// A UDP socket that hands each datagram to `answer`, and sends back what that returns, if anything.
class UdpListener {
 public:
  UdpListener(const std::string& address, uint16_t port, std::function<std::string(std::string_view)> answer = {});
  ~UdpListener();

  uint16_t port() const { return port_; }
  int datagrams() const { return datagrams_; }

 private:
  int socket_;
  uint16_t port_ = 0;
  std::atomic<int> datagrams_ = 0;
  std::jthread thread_;
};

// The name server of the tests' network namespace. `resolve` gives a name's IPv4 address, or "" if it has none.
class NameServer {
 public:
  explicit NameServer(const std::function<std::string(const std::string&)>& resolve);

 private:
  UdpListener listener_;
};

}  // namespace browserd::testing
