#include "engine/egress/dialer.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include <boost/asio/cancel_after.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

namespace browserd {
namespace {

using asio::ip::tcp;

constexpr size_t kMaxAddressesTried = 4;
constexpr std::chrono::seconds kAttemptLimit(4);
constexpr std::chrono::seconds kLastAttemptLimit(20);

absl::Status NetworkError(std::string_view message) { return Error(code::kEngineError, message, "network"); }

Task<> ConnectToAny(tcp::socket& socket, std::vector<Address> addresses, uint16_t port, std::string_view name) {
  if (addresses.size() > kMaxAddressesTried) addresses.erase(addresses.begin() + kMaxAddressesTried, addresses.end());
  boost::system::error_code first_error;
  for (const Address& address : addresses) {
    socket = tcp::socket(socket.get_executor());
    const tcp::endpoint endpoint(asio::ip::make_address(address.ToString()), port);
    const auto limit = &address == &addresses.back() ? kLastAttemptLimit : kAttemptLimit;
    auto [error] = co_await socket.async_connect(endpoint, asio::cancel_after(limit, kNoThrow));
    if (!error) {
      std::ignore = socket.set_option(tcp::no_delay(true), error);
      co_return absl::OkStatus();
    }
    if (error == asio::error::operation_aborted) {
      if (!socket.is_open()) break;
      error = asio::error::timed_out;
    }
    if (!first_error) first_error = error;
  }
  co_return NetworkError(absl::StrCat("could not connect to ", name, ": ", first_error.message()));
}

}  // namespace

Task<> Tunnel(tcp::socket& socket, const Url& proxy, const HostPort& target, Resolver& resolver) {
  CO_ASSIGN_OR_RETURN(std::vector<Address> addresses, co_await resolver.Resolve(proxy.server.host));
  CO_RETURN_IF_ERROR(co_await ConnectToAny(socket, std::move(addresses), proxy.server.port, "the upstream proxy"));
  std::string request = absl::StrCat("CONNECT ", target.ToString(), " HTTP/1.1\r\nHost: ", target.ToString(), "\r\n");
  if (!proxy.user.empty()) {
    absl::StrAppend(&request, "Proxy-Authorization: Basic ",
                    absl::Base64Escape(absl::StrCat(proxy.user, ":", proxy.password)), "\r\n");
  }
  request += "\r\n";
  auto [error, size] = co_await asio::async_write(socket, asio::buffer(request), kNoThrow);
  // A byte at a time, because whatever follows the blank line is the server's.
  std::string head;
  while (!error && !head.ends_with("\r\n\r\n") && head.size() < 8192) {
    head.push_back(0);
    std::tie(error, size) =
        co_await socket.async_read_some(asio::buffer(&head.back(), 1), asio::cancel_after(kLastAttemptLimit, kNoThrow));
  }
  if (error || !head.starts_with("HTTP/1.") || head.size() < 12) {
    co_return NetworkError("the upstream proxy did not answer");
  }
  if (head[9] != '2') co_return NetworkError(absl::StrCat("the upstream proxy answered ", head.substr(9, 3)));
  co_return absl::OkStatus();
}

absl::Status CheckDestination(const HostPort& server, Address address, const EgressRules& rules,
                              const OwnPorts& own_ports) {
  if (!own_ports.Include(address, server.port)) return rules.CheckAddress(server.host, address);
  return Error(code::kBlockedPrivateHost, absl::StrCat(server.ToString(), " is one of browserd's own ports"));
}

Task<> DialChecked(tcp::socket& socket, const HostPort& server, const EgressRules& rules, const OwnPorts& own_ports,
                   Resolver& resolver) {
  CO_ASSIGN_OR_RETURN(std::vector<Address> addresses, co_await resolver.Resolve(server.host));
  absl::Status refusal;
  std::erase_if(addresses, [&](Address address) {
    const absl::Status verdict = CheckDestination(server, address, rules, own_ports);
    refusal.Update(verdict);
    return !verdict.ok();
  });
  if (addresses.empty()) co_return refusal;
  if (rules.upstream_proxy) {
    // It is given the checked address, never the name, which it might resolve differently.
    co_return co_await Tunnel(socket, *rules.upstream_proxy, {addresses.front().ToString(), server.port}, resolver);
  }
  co_return co_await ConnectToAny(socket, std::move(addresses), server.port, server.ToString());
}

}  // namespace browserd
