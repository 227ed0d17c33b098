#include "tests/support/name_server.h"

#include <absl/log/check.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <array>

namespace browserd::testing {
namespace {

using std::string_view_literals::operator""sv;

std::string AnswerQuery(std::string_view query, const std::function<std::string(const std::string&)>& resolve) {
  constexpr size_t kHeader = 12;
  std::string name;
  size_t at = kHeader;
  for (; query.at(at) != 0; at += query[at] + 1)
    absl::StrAppend(&name, name.empty() ? "" : ".", query.substr(at + 1, query[at]));
  const std::string_view question = query.substr(kHeader, at + 5 - kHeader);
  const bool wants_v4 = query.at(at + 2) == 1;
  in_addr address{};
  const bool known = wants_v4 && inet_pton(AF_INET, resolve(absl::AsciiStrToLower(name)).c_str(), &address) == 1;
  std::string reply = absl::StrCat(query.substr(0, 2), wants_v4 && !known ? "\x81\x83" : "\x81\x80", "\0\1\0"sv,
                                   known ? "\1"sv : "\0"sv, "\0\0\0\0"sv, question);
  // An A record that may not be cached.
  if (known) reply.append("\xC0\x0C\0\1\0\1\0\0\0\0\0\4"sv).append(reinterpret_cast<const char*>(&address), 4);
  return reply;
}

}  // namespace

UdpListener::UdpListener(const std::string& address, uint16_t port, std::function<std::string(std::string_view)> answer)
    : socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in local{.sin_family = AF_INET, .sin_port = htons(port)};
  socklen_t size = sizeof local;
  inet_pton(AF_INET, address.c_str(), &local.sin_addr);
  CHECK_GE(socket_, 0);
  CHECK_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&local), size), 0);
  getsockname(socket_, reinterpret_cast<sockaddr*>(&local), &size);
  port_ = ntohs(local.sin_port);
  thread_ = std::jthread([this, answer = std::move(answer)](const std::stop_token& stop) {
    std::array<char, 2048> buffer{};
    for (pollfd ready{.fd = socket_, .events = POLLIN}; !stop.stop_requested();) {
      if (poll(&ready, 1, 20) != 1) continue;
      sockaddr peer{};
      socklen_t peer_size = sizeof peer;
      const size_t count = recvfrom(socket_, buffer.data(), buffer.size(), 0, &peer, &peer_size);
      ++datagrams_;
      const std::string reply = answer ? answer({buffer.data(), count}) : "";
      if (!reply.empty()) sendto(socket_, reply.data(), reply.size(), 0, &peer, peer_size);
    }
  });
}

UdpListener::~UdpListener() {
  thread_ = {};
  close(socket_);
}

NameServer::NameServer(const std::function<std::string(const std::string&)>& resolve)
    : listener_("127.0.0.1", 53, [resolve](std::string_view query) { return AnswerQuery(query, resolve); }) {}

}  // namespace browserd::testing
