#include "engine/net/http_connection.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "engine/base/log.h"
#include "engine/net/wire.h"

namespace browserd {
namespace {

namespace http = boost::beast::http;
using Parser = http::request_parser<http::string_body>;

constexpr size_t kMaxHeadBytes = size_t{32} << 10U;
constexpr size_t kMaxBodyBytes = size_t{16} << 20U;
constexpr size_t kMaxBodyBytesInAll = size_t{128} << 20U;
constexpr auto kFirstHeadLimit = 10s;
// Above the minute for which proxies commonly keep a connection, so that they hang up first.
constexpr auto kIdleLimit = 75s;
constexpr auto kTransferLimit = 60s;
constexpr auto kPartingLimit = 1s;

absl::Status HungUp() { return Error(code::kCallCancelled, "the client hung up"); }

struct Connection {
  // Closes the connection unless this is called again before `limit` has passed.
  void Allow(Duration limit) {
    deadline = call.now() + limit;
    changed.Emit();
  }

  Task<> Write(std::string bytes) {
    CO_RETURN_IF_ERROR(co_await Call(call.loop()).Until(changed, [&] { return !writing; }));
    writing = true;
    Allow(kTransferLimit);
    const auto [error, size] = co_await asio::async_write(wire, asio::buffer(bytes), kNoThrow);
    writing = false;
    Allow(Call::kForever);
    if (error) call.Cancel(HungUp());
    co_return error ? HungUp() : absl::OkStatus();
  }

  // Closing at once, with bytes unread, could make the client lose the answer.
  void StopSending() {
    boost::system::error_code ignored;
    std::ignore = stream->socket.shutdown(asio::socket_base::shutdown_send, ignored);
    parting = true;
    Allow(kPartingLimit);
  }

  std::shared_ptr<HttpService> service;
  std::shared_ptr<asio::ssl::context> tls = service->tls;
  std::shared_ptr<ServiceStream> stream;
  Wire wire{*stream};
  Call call = service->running.Branch();
  Instant deadline = call.now() + kFirstHeadLimit;
  bool answering = false;
  bool writing = false;
  bool parting = false;
  // A WebSocket has taken the stream, and closes it.
  bool upgraded = false;
  Signal<> changed;
};

std::string Head(const HttpResponse& response, std::string_view framing, bool keep_alive) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(static_cast<unsigned>(response.status)));
  std::string head = absl::StrCat("HTTP/1.1 ", response.status, " ", reason, "\r\n", framing);
  for (const auto& [name, value] : response.headers) {
    std::string line = absl::StrCat(name, ": ", value);
    std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
    absl::StrAppend(&head, line, "\r\n");
  }
  return absl::StrCat(head, keep_alive ? "" : "connection: close\r\n", "\r\n");
}

std::string LengthOf(const HttpResponse& response) {
  const bool has_body = response.status != 204 && response.status != 304;
  return has_body ? absl::StrCat("content-length: ", response.body.size(), "\r\n") : "";
}

HttpResponse Plain(int status, std::string_view text) {
  return {.status = status, .headers = {{"content-type", "text/plain"}}, .body = absl::StrCat(text, "\n")};
}

class Exchange final : public HttpCall {
 public:
  Exchange(std::shared_ptr<Connection> connection, http::request<http::string_body> message)
      : connection_(std::move(connection)),
        call_(connection_->call.Branch()),
        request_{.method = message.method_string(), .url = message.target(), .body = std::move(message.body())},
        has_chunks_(message.version() >= 11),
        wants_upgrade_(absl::EqualsIgnoreCase(message[http::field::upgrade], "websocket")),
        keep_alive_(message.keep_alive() && has_chunks_ && !wants_upgrade_) {
    for (const auto& field : message) {
      request_.headers.emplace_back(absl::AsciiStrToLower(field.name_string()), field.value());
    }
  }

  const HttpRequest& request() const override { return request_; }
  const Call& call() const override { return call_; }
  bool wants_upgrade() const { return wants_upgrade_; }

  std::string Header(std::string_view name) const override {
    std::string values;
    for (const auto& [known, value] : request_.headers) {
      if (absl::EqualsIgnoreCase(known, name)) absl::StrAppend(&values, values.empty() ? "" : ", ", value);
    }
    return values;
  }

  bool has_client_certificate() const override {
    auto& tls = connection_->stream->tls;
    return tls && SSL_get0_peer_certificate(tls->native_handle()) != nullptr;
  }

  Task<> Respond(HttpResponse response) override {
    CO_RETURN_IF_ERROR(Begin());
    const std::string head = Head(response, LengthOf(response), keep_alive_);
    co_return co_await connection_->Write(request_.method == "HEAD" ? head : head + response.body);
  }

  Task<> BeginStream(HttpResponse head) override {
    CO_RETURN_IF_ERROR(Begin());
    streaming_ = request_.method != "HEAD";
    co_return co_await connection_->Write(Head(head, has_chunks_ ? "transfer-encoding: chunked\r\n" : "", keep_alive_));
  }

  Task<> Write(std::string bytes) override {
    // An empty chunk would end the body.
    if (!streaming_ || bytes.empty()) co_return absl::OkStatus();
    if (has_chunks_) bytes = absl::StrCat(absl::Hex(bytes.size()), "\r\n", bytes, "\r\n");
    co_return co_await connection_->Write(std::move(bytes));
  }

  Task<std::shared_ptr<WebSocket>> Upgrade(size_t max_message_bytes) override {
    if (!wants_upgrade_) {
      std::ignore = co_await Respond(Plain(400, "This address takes only WebSockets."));
      co_return Invalid("not a WebSocket request");
    }
    CO_RETURN_IF_ERROR(Begin());
    connection_->upgraded = true;
    co_return co_await WebSocket::Accept(call_, connection_->stream, request_, max_message_bytes);
  }

  Job Answer() {
    const absl::Status outcome = co_await Guard(connection_->service->handler(*this));
    if (!answered_) {
      if (call_.Check().ok()) Log(spdlog::level::err, "http.failed", {{"error", outcome.message()}});
      std::ignore = co_await Respond(Plain(500, "The server could not answer."));
    }
    if (std::exchange(streaming_, false) && has_chunks_) std::ignore = co_await connection_->Write("0\r\n\r\n");
    call_.Cancel(Error(code::kCallCancelled, "the request has been answered"));
    connection_->service->body_bytes -= request_.body.size();
    connection_->answering = false;
    connection_->Allow(kIdleLimit);
    if (!keep_alive_ && !connection_->upgraded) connection_->StopSending();
  }

 private:
  absl::Status Begin() {
    return std::exchange(answered_, true) ? Error(code::kEngineError, "answered twice", "internal") : absl::OkStatus();
  }

  std::shared_ptr<Connection> connection_;
  Call call_;
  HttpRequest request_;
  bool has_chunks_;
  bool wants_upgrade_;
  bool keep_alive_;
  bool answered_ = false;
  bool streaming_ = false;
};

Job Answer(std::unique_ptr<Exchange> exchange) { co_await exchange->Answer(); }

Job CloseWhenDue(std::shared_ptr<Connection> connection) {
  for (bool in_time = true; in_time;) {
    const Instant deadline = connection->deadline;
    const auto moved = [&] { return connection->deadline != deadline; };
    in_time = (co_await connection->call.UntilOr(deadline, connection->changed, moved)).value_or(false);
  }
  connection->call.Cancel(HungUp());
  const Call parting(connection->call.loop(), kPartingLimit);
  std::ignore = co_await parting.Until(connection->changed, [&] { return !connection->answering; });
  if (!connection->upgraded) connection->stream->Close();
  --connection->service->connections;
}

std::optional<HttpResponse> Refusal(const boost::system::error_code& error) {
  if (error == http::error::header_limit) return Plain(431, "The request's head is over 32 KiB.");
  if (error == http::error::body_limit) return Plain(413, "The request's body is over 16 MiB.");
  if (error == asio::error::no_buffer_space) return Plain(503, "Too many large requests are under way.");
  const bool malformed = error.category() == make_error_code(http::error::bad_method).category() &&
                         error != http::error::end_of_stream && error != http::error::partial_message;
  return malformed ? std::optional(Plain(400, "The request is not valid HTTP.")) : std::nullopt;
}

// On success, the body stays counted in `body_bytes`.
asio::awaitable<boost::system::error_code> ReadBody(Connection& connection, boost::beast::flat_buffer& buffer,
                                                    Parser& parser) {
  if (absl::EqualsIgnoreCase(parser.get()[http::field::expect], "100-continue")) {
    std::ignore = co_await connection.Write("HTTP/1.1 100 Continue\r\n\r\n");
  }
  connection.Allow(kTransferLimit);
  size_t& in_all = connection.service->body_bytes;
  // Beast reads no more at once than the buffer has room for.
  if (!parser.is_done()) buffer.reserve(kMaxHeadBytes);
  for (size_t counted = 0; !parser.is_done();) {
    auto [error, size] = co_await http::async_read_some(connection.wire, buffer, parser, kNoThrow);
    in_all += parser.get().body().size() - counted;
    counted = parser.get().body().size();
    if (!error && in_all > kMaxBodyBytesInAll) error = asio::error::no_buffer_space;
    if (!error) continue;
    in_all -= counted;
    co_return error;
  }
  co_return boost::system::error_code();
}

Job Refuse(Connection& connection, HttpResponse refusal) {
  std::ignore = co_await connection.Write(Head(refusal, LengthOf(refusal), false) + refusal.body);
  connection.StopSending();
  std::string unread(kMaxHeadBytes, 0);
  while (!std::get<0>(co_await connection.wire.async_read_some(asio::buffer(unread), kNoThrow))) {
  }
}

Job AnswerAll(std::shared_ptr<Connection> connection) {
  for (boost::beast::flat_buffer buffer(2 * kMaxHeadBytes);;) {
    Parser parser;
    parser.header_limit(kMaxHeadBytes);
    parser.body_limit(kMaxBodyBytes);
    // This runs while the request before is being answered, which is how a hang-up is noticed.
    auto [error, size] = co_await http::async_read_header(connection->wire, buffer, parser, kNoThrow);
    if (error && !Refusal(error)) co_return;
    const auto is_free = [&] { return !connection->answering; };
    if (!(co_await connection->call.Until(connection->changed, is_free)).ok() || connection->parting) co_return;
    if (!error) error = co_await ReadBody(*connection, buffer, parser);
    if (error) {
      if (auto refusal = Refusal(error)) co_await Refuse(*connection, *std::move(refusal));
      co_return;
    }
    auto exchange = std::make_unique<Exchange>(connection, parser.release());
    connection->answering = true;
    connection->Allow(Call::kForever);
    // From here on the stream may be a WebSocket's to read.
    if (exchange->wants_upgrade()) co_return co_await exchange->Answer();
    connection->call.loop().Spawn(Answer(std::move(exchange)));
  }
}

}  // namespace

Job ServeHttpConnection(std::shared_ptr<HttpService> service, std::shared_ptr<ServiceStream> stream) {
  const auto connection = std::make_shared<Connection>(Connection{.service = service, .stream = stream});
  service->running.loop().Spawn(CloseWhenDue(connection));
  const absl::Cleanup end = [&] { connection->call.Cancel(HungUp()); };
  if (connection->tls) {
    auto& tls = stream->tls.emplace(stream->socket, *connection->tls);
    if (const auto [error] = co_await tls.async_handshake(asio::ssl::stream_base::server, kNoThrow); error) co_return;
  }
  co_await AnswerAll(connection);
}

}  // namespace browserd
