#include "engine/net/web_socket.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/websocket.hpp>
#include <deque>

#include "engine/net/http_exchange.h"
#include "engine/net/wire.h"

namespace browserd {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;

constexpr auto kHandshakeLimit = 30s;
// A ping goes out when half of it has passed in silence.
constexpr auto kSilenceLimit = 40s;
constexpr auto kClosingLimit = 1s;
constexpr size_t kMaxQueuedBytes = size_t{256} << 20U;
constexpr size_t kMaxQueuedMessages = 65536;

absl::Status Broken(std::string_view why, std::string_view reason = "broken") {
  return Error(code::kUnreachable, absl::StrCat("the WebSocket ended: ", why), reason);
}

// What the socket's user and its background jobs share.
struct Link {
  struct Message {
    std::string bytes;
    bool binary;
  };

  Link(Call life, std::shared_ptr<ServiceStream> connection, size_t max_message_bytes)
      : life(std::move(life)), connection(std::move(connection)), socket(*this->connection) {
    socket.set_option(websocket::stream_base::timeout{
        .handshake_timeout = kHandshakeLimit, .idle_timeout = kSilenceLimit, .keep_alive_pings = true});
    socket.read_message_max(max_message_bytes);
    socket.auto_fragment(false);
    socket.write_buffer_bytes(size_t{64} << 10U);
  }

  // Cancelled when the socket ends, with the reason.
  Call life;
  std::shared_ptr<ServiceStream> connection;
  websocket::stream<Wire, false> socket;
  std::optional<std::string> received;
  std::deque<Message> queue;
  size_t queued_bytes = 0;
  bool writer_done = false;
  Signal<> inbox_changed;
  Signal<> queue_changed;
};

// Reads one message ahead, which answers pings, and no further, which holds a fast sender back.
Job ReadAll(std::shared_ptr<Link> link) {
  while ((co_await link->life.Until(link->inbox_changed, [&] { return !link->received; })).ok()) {
    std::string message;
    auto buffer = asio::dynamic_buffer(message);
    if (const auto [error, size] = co_await link->socket.async_read(buffer, kNoThrow); error) {
      link->life.Cancel(Broken(error.message(), error == websocket::error::message_too_big ? "too_large" : "broken"));
      co_return;
    }
    link->received = std::move(message);
    link->inbox_changed.Emit();
  }
}

Job WriteAll(std::shared_ptr<Link> link) {
  while (true) {
    std::ignore = co_await link->life.Until(link->queue_changed, [&] { return !link->queue.empty(); });
    if (link->queue.empty()) {
      if (link->socket.is_open()) co_await link->socket.async_close(websocket::close_code::normal, kNoThrow);
      break;
    }
    const Link::Message& message = link->queue.front();
    link->socket.binary(message.binary);
    if (const auto [error, size] = co_await link->socket.async_write(asio::buffer(message.bytes), kNoThrow); error) {
      link->life.Cancel(Broken(error.message()));
      break;
    }
    link->queued_bytes -= message.bytes.size();
    link->queue.pop_front();
    link->queue_changed.Emit();
  }
  link->writer_done = true;
  link->queue_changed.Emit();
}

Job HangUpAtEnd(std::shared_ptr<Link> link) {
  std::ignore = co_await link->life.Sleep(Call::kForever);
  const Call closing(link->life.loop(), kClosingLimit);
  std::ignore = co_await closing.Until(link->queue_changed, [&] { return link->writer_done; });
  // Beast's timer would otherwise keep the loop running.
  link->socket.set_option(websocket::stream_base::timeout{.handshake_timeout = websocket::stream_base::none(),
                                                          .idle_timeout = websocket::stream_base::none()});
  link->connection->Close();
}

class BeastSocket final : public WebSocket {
 public:
  explicit BeastSocket(std::shared_ptr<Link> link) : link_(std::move(link)) {
    link_->life.loop().Spawn(HangUpAtEnd(link_));
  }
  BeastSocket(const BeastSocket&) = delete;
  BeastSocket& operator=(const BeastSocket&) = delete;
  ~BeastSocket() override { Close(); }

  Task<std::string> Receive() override { return Take(link_); }

  void Send(std::string message, bool binary) override {
    if (!link_->life.Check().ok()) return;
    if (link_->queued_bytes > kMaxQueuedBytes || link_->queue.size() >= kMaxQueuedMessages) {
      link_->life.Cancel(Broken("the other side does not read"));
      return;
    }
    link_->queued_bytes += message.size();
    link_->queue.push_back({std::move(message), binary});
    link_->queue_changed.Emit();
  }

  Task<> Flush(const Call& call) override { return Drain(link_, call.Branch()); }

  void Close() override {
    link_->received.reset();
    link_->life.Cancel(Broken("it was closed"));
  }

 private:
  static Task<std::string> Take(std::shared_ptr<Link> link) {
    const absl::Status ended =
        co_await link->life.Until(link->inbox_changed, [&] { return link->received.has_value(); });
    // A last message counts although the other side has gone since.
    std::optional<std::string> message = std::exchange(link->received, std::nullopt);
    if (!message) co_return ended;
    link->inbox_changed.Emit();
    co_return *std::move(message);
  }

  static Task<> Drain(std::shared_ptr<Link> link, Call call) {
    const Subscription until_ended = call.CancelWith(link->life);
    co_return co_await call.Until(link->queue_changed, [&] { return link->queue.empty(); });
  }

  std::shared_ptr<Link> link_;
};

void StartTalking(const std::shared_ptr<Link>& link) {
  link->life.loop().Spawn(ReadAll(link));
  link->life.loop().Spawn(WriteAll(link));
}

Task<> DialAndAsk(Link& link, ServiceDialer& dialer, const HttpExchange& exchange) {
  const Url& url = exchange.url;
  CO_RETURN_IF_ERROR(co_await dialer.Dial(*link.connection, url.server, url.scheme == "https"));
  link.socket.set_option(
      websocket::stream_base::decorator([headers = exchange.request.headers](websocket::request_type& ask) {
        ask.set(http::field::user_agent, "browserd");
        for (const auto& [name, value] : headers) ask.set(name, value);
      }));
  const std::string host = url.Origin().substr(url.scheme.size() + std::string_view("://").size());
  websocket::response_type answer;
  const auto [error] = co_await link.socket.async_handshake(answer, host, url.target, kNoThrow);
  if (!error) co_return absl::OkStatus();
  const std::string failed = absl::StrCat("no WebSocket to ", url.server.ToString(), ": ");
  if (error != websocket::error::upgrade_declined)
    co_return Error(code::kUnreachable, failed + error.message(), "broken");
  const std::string status = absl::StrCat(answer.result_int());
  co_return WithDetail(Error(code::kUnreachable, absl::StrCat(failed, "it answered HTTP ", status), "refused"),
                       "status", status);
}

// Runs apart from the caller, who can then leave at once even during a name lookup.
Job Open(std::shared_ptr<Link> link, std::shared_ptr<ServiceDialer> dialer, HttpExchange exchange,
         std::shared_ptr<std::optional<absl::Status>> outcome) {
  *outcome = co_await Guard(DialAndAsk(*link, *dialer, exchange));
  link->inbox_changed.Emit();
}

}  // namespace

Task<std::shared_ptr<WebSocket>> WebSocket::Connect(Call call, std::shared_ptr<ServiceDialer> dialer,
                                                    HttpRequest request) {
  if (!absl::StartsWithIgnoreCase(request.url, "ws://") && !absl::StartsWithIgnoreCase(request.url, "wss://")) {
    co_return Invalid("a WebSocket's URL starts with ws:// or wss://");
  }
  request.url.replace(0, 2, "http");
  CO_ASSIGN_OR_RETURN(HttpExchange exchange, HttpExchange::Prepare(std::move(request)));
  Loop& loop = call.loop();
  const auto link =
      std::make_shared<Link>(Call(loop), std::make_shared<ServiceStream>(loop), exchange.request.max_response_bytes);
  auto socket = std::make_shared<BeastSocket>(link);
  const auto outcome = std::make_shared<std::optional<absl::Status>>();
  loop.Spawn(Open(link, std::move(dialer), std::move(exchange), outcome));
  absl::Status status = co_await call.Until(link->inbox_changed, [&] { return outcome->has_value(); });
  status.Update(outcome->value_or(absl::OkStatus()));
  link->writer_done = !status.ok();
  CO_RETURN_IF_ERROR(status);
  StartTalking(link);
  co_return socket;
}

Task<std::shared_ptr<WebSocket>> WebSocket::Accept(Call call, std::shared_ptr<ServiceStream> stream,
                                                   const HttpRequest& request, size_t max_message_bytes) {
  const auto link = std::make_shared<Link>(std::move(call), std::move(stream), max_message_bytes);
  auto socket = std::make_shared<BeastSocket>(link);
  http::request<http::empty_body> ask;
  ask.method_string(request.method);
  for (const auto& [name, value] : request.headers) ask.insert(name, value);
  link->socket.set_option(websocket::stream_base::decorator(
      [](websocket::response_type& answer) { answer.set(http::field::server, "browserd"); }));
  if (const auto [error] = co_await link->socket.async_accept(ask, kNoThrow); error) {
    link->writer_done = true;
    co_return Invalid(absl::StrCat("not a WebSocket request: ", error.message()));
  }
  StartTalking(link);
  co_return socket;
}

}  // namespace browserd
