#include "tests/support/cable.h"

#include <absl/strings/str_cat.h>

#include <array>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <thread>
#include <vector>

#include "engine/base/task.h"

namespace browserd::testing {

namespace {

using asio::ip::tcp;
using Socket = std::shared_ptr<tcp::socket>;

Job Carry(Socket from, Socket to) {
  std::array<char, 16384> bytes{};
  while (true) {
    const size_t size = co_await from->async_read_some(asio::buffer(bytes), asio::use_awaitable);
    co_await asio::async_write(*to, asio::buffer(bytes, size), asio::use_awaitable);
  }
}

}  // namespace

struct Cable::State {
  Job Accept(uint16_t port) {
    while (true) {
      const auto near = std::make_shared<tcp::socket>(co_await acceptor.async_accept(asio::use_awaitable));
      const auto far = std::make_shared<tcp::socket>(io);
      far->connect({asio::ip::address_v4::loopback(), port});
      for (const auto& [from, to] : {std::pair(near, far), std::pair(far, near)}) {
        sockets.push_back(from);
        asio::co_spawn(io, Carry(from, to), [to](const std::exception_ptr&) { to->close(); });
      }
    }
  }

  asio::io_context io;
  tcp::acceptor acceptor{io, {asio::ip::address_v4::loopback(), 0}};
  std::vector<Socket> sockets;
  std::jthread thread;
};

Cable::Cable(const std::string& target) : state_(std::make_unique<State>()) {
  asio::co_spawn(state_->io, state_->Accept(std::stoi(target.substr(target.rfind(':') + 1))), asio::detached);
  state_->thread = std::jthread([this] { state_->io.run(); });
}

Cable::~Cable() {
  state_->io.stop();
  state_->thread.join();
}

std::string Cable::address() const { return absl::StrCat("127.0.0.1:", state_->acceptor.local_endpoint().port()); }

void Cable::Cut() {
  asio::post(state_->io, [this] {
    for (const Socket& socket : std::exchange(state_->sockets, {})) socket->close();
  });
}

}  // namespace browserd::testing
