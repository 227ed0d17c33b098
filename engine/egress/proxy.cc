#include "engine/egress/proxy.h"

#include <ifaddrs.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "engine/base/random.h"
#include "engine/egress/dialer.h"
#include "engine/egress/proxy_connection.h"

namespace browserd {
namespace {

using asio::ip::tcp;

std::vector<Address> MachineAddresses() {
  ifaddrs* first = nullptr;
  std::vector<Address> addresses;
  if (getifaddrs(&first) != 0) return addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const int family = entry->ifa_addr == nullptr ? AF_UNSPEC : entry->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    tcp::endpoint endpoint;
    std::memcpy(endpoint.data(), entry->ifa_addr, family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
    if (const auto address = Address::Parse(endpoint.address().to_string())) addresses.push_back(*address);
  }
  freeifaddrs(first);
  return addresses;
}

}  // namespace

Proxy::Proxy()
    : acceptor_(io_, {asio::ip::address_v4::loopback(), 0}),
      port_(acceptor_.local_endpoint().port()),
      own_ports_{.ports = {port_}, .addresses = MachineAddresses()} {
  asio::co_spawn(io_, Accept(), asio::detached);
  thread_ = std::jthread([this] { io_.run(); });
}

Proxy::~Proxy() { io_.stop(); }

std::shared_ptr<Route> Proxy::NewRoute() { return NewRoute(RandomToken()); }

std::shared_ptr<Route> Proxy::NewRoute(std::string password) {
  auto route = std::make_shared<Route>(std::move(password));
  const std::scoped_lock lock(mutex_);
  std::erase_if(routes_, [](const auto& entry) { return entry.second.expired(); });
  routes_[route->password()] = route;
  return route;
}

void Proxy::ProtectPort(uint16_t port) {
  const std::scoped_lock lock(mutex_);
  own_ports_.ports.push_back(port);
}

Task<> Proxy::CheckAddresses(HostPort server, std::shared_ptr<const EgressRules> rules) {
  CO_ASSIGN_OR_RETURN(const std::vector<Address> addresses, co_await resolver_.Resolve(server.host));
  for (const Address address : addresses) CO_RETURN_IF_ERROR(CheckDestination(server, address, *rules, own_ports()));
  co_return absl::OkStatus();
}

std::shared_ptr<Route> Proxy::FindRoute(const std::string& password) {
  const std::scoped_lock lock(mutex_);
  const auto found = routes_.find(password);
  return found == routes_.end() ? nullptr : found->second.lock();
}

OwnPorts Proxy::own_ports() {
  const std::scoped_lock lock(mutex_);
  return own_ports_;
}

Job Proxy::Accept() {
  while (true) {
    auto [error, socket] = co_await acceptor_.async_accept(kNoThrow);
    if (!error) {
      ProxyConnection::Start(*this, std::move(socket));
      continue;
    }
    // Out of descriptors: trying again at once would only spin.
    asio::steady_timer pause(io_, std::chrono::milliseconds(50));
    co_await pause.async_wait(asio::use_awaitable);
  }
}

}  // namespace browserd
