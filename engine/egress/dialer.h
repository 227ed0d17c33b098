#pragma once

#include <boost/asio/ip/tcp.hpp>

#include "engine/base/task.h"
#include "engine/egress/resolver.h"
#include "policy/egress_rules.h"

namespace browserd {

// Connects `socket` to `target` through an HTTP proxy, and checks nothing. Fails with `engine_error`.
Task<> Tunnel(asio::ip::tcp::socket& socket, const Url& proxy, const HostPort& target, Resolver& resolver);

// Decides on one address of `server`. Fails with `blocked_private_host`.
absl::Status CheckDestination(const HostPort& server, Address address, const EgressRules& rules,
                              const OwnPorts& own_ports);

// Resolves `server` once, checks every address, and connects `socket` to one that passed, directly or through the
// rules' upstream proxy. Closing the socket ends the attempt. Fails with `blocked_private_host` or `engine_error`.
Task<> DialChecked(asio::ip::tcp::socket& socket, const HostPort& server, const EgressRules& rules,
                   const OwnPorts& own_ports, Resolver& resolver);

}  // namespace browserd
