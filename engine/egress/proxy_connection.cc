#include "engine/egress/proxy_connection.h"

#include <boost/asio/cancel_after.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include "engine/egress/dialer.h"
#include "engine/egress/proxy.h"

namespace browserd {
namespace {

using asio::use_awaitable;
using asio::ip::tcp;

constexpr std::string_view kChallenge =
    "HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm=\"browserd\"\r\n"
    "Content-Length: 0\r\n\r\n";
constexpr std::string_view kGreeting = "HTTP/1.1 204 No Content\r\n\r\n";
constexpr std::string_view kTunnelOpen = "HTTP/1.1 200 OK\r\n\r\n";
constexpr std::chrono::seconds kIdleLimit(120);

Job Write(tcp::socket& socket, std::string_view bytes) {
  co_await asio::async_write(socket, asio::buffer(bytes), use_awaitable);
}

// Takes memory only once there is something to read, since most connections sit idle.
asio::awaitable<std::string> ReadSome(tcp::socket& socket) {
  constexpr size_t kMostAtOnce = size_t{128} * 1024;
  if (socket.available() == 0) co_await socket.async_wait(tcp::socket::wait_read, use_awaitable);
  std::string bytes(std::clamp<size_t>(socket.available(), 512, kMostAtOnce), '\0');
  bytes.resize(co_await socket.async_read_some(asio::buffer(bytes), use_awaitable));
  co_return bytes;
}

}  // namespace

ProxyConnection::ProxyConnection(Proxy& proxy, tcp::socket client)
    : proxy_(proxy), client_(std::move(client)), server_(client_.get_executor()) {}

void ProxyConnection::Start(Proxy& proxy, tcp::socket client) {
  const auto connection = std::make_shared<ProxyConnection>(proxy, std::move(client));
  connection->Run(connection->Serve());
}

void ProxyConnection::Run(Job job) {
  asio::co_spawn(client_.get_executor(), std::move(job),
                 [self = shared_from_this()](const std::exception_ptr&) { self->Close(); });
}

void ProxyConnection::Close() {
  boost::system::error_code ignored;
  std::ignore = client_.close(ignored);
  std::ignore = server_.close(ignored);
}

Task<ProxyRequest> ProxyConnection::ReadRequest() {
  const auto buffer = asio::dynamic_buffer(unread_, kMaxProxyHeadBytes);
  // Once a server is connected, the wait for the next request lasts as long as a response does.
  const size_t size = ticket_ ? co_await asio::async_read_until(client_, buffer, "\r\n\r\n", use_awaitable)
                              : co_await asio::async_read_until(client_, buffer, "\r\n\r\n",
                                                                asio::cancel_after(kIdleLimit, use_awaitable));
  absl::StatusOr<ProxyRequest> request = ProxyRequest::Parse(std::string_view(unread_).substr(0, size));
  unread_.erase(0, size);
  co_return request;
}

Job ProxyConnection::Serve() {
  client_.set_option(tcp::no_delay(true));
  absl::StatusOr<ProxyRequest> request;
  while ((request = co_await ReadRequest()).ok()) {
    route_ = proxy_.FindRoute(request->password);
    if (route_ && request->server.host != kProxyGreetingHost) break;
    co_await Write(client_, route_ ? kGreeting : kChallenge);
  }
  if (!request.ok()) co_return;

  const absl::Status outcome = co_await Connect(request->server);
  route_->Record(request->server, outcome);
  // A refusal is a closed connection: any response would be shown as if the server had sent it.
  if (!outcome.ok()) co_return;
  if (request->is_tunnel) co_await Write(client_, kTunnelOpen);
  Run(ReturnResponses());
  co_await (request->is_tunnel ? ForwardBytes(UINT64_MAX) : ForwardRequests(*std::move(request)));
}

Task<> ProxyConnection::Connect(const HostPort& server) {
  const auto cut = [weak = weak_from_this(), executor = client_.get_executor()] {
    asio::post(executor, [weak] {
      if (const auto self = weak.lock()) self->Close();
    });
  };
  CO_ASSIGN_OR_RETURN(ticket_, route_->Admit(server, cut));
  const std::shared_ptr<const EgressRules> rules = route_->rules();
  if (!rules) co_return absl::CancelledError();
  co_return co_await DialChecked(server_, server, *rules, proxy_.own_ports(), proxy_.resolver_);
}

Job ProxyConnection::ForwardRequests(ProxyRequest first) {
  absl::StatusOr<ProxyRequest> request = first;
  while (request.ok() && !request->is_tunnel && request->server == first.server && client_.is_open()) {
    response_due_ = true;
    co_await Write(server_, request->forwarded_head);
    co_await ForwardBytes(request->body_size);
    request = co_await ReadRequest();
  }
}

Job ProxyConnection::ForwardBytes(uint64_t count) {
  while (count > 0) {
    if (unread_.empty()) unread_ = co_await ReadSome(client_);
    const size_t size = std::min<uint64_t>(count, unread_.size());
    co_await Write(server_, std::string_view(unread_).substr(0, size));
    unread_.erase(0, size).shrink_to_fit();
    count -= size;
  }
}

Job ProxyConnection::ReturnResponses() {
  while (true) {
    std::string bytes = co_await ReadSome(server_);
    route_->CountReceived(std::ssize(bytes));
    // Chromium would take a server's 407 for ours, forget the password, and cut the page off.
    if (std::exchange(response_due_, false) && bytes.starts_with("HTTP/1.") && bytes.find(" 407") == 8) {
      bytes.replace(9, 3, "502");
    }
    co_await Write(client_, bytes);
  }
}

}  // namespace browserd
