#include "tests/support/site.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <curl/curl.h>

#include <boost/asio/detached.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>
#include <filesystem>
#include <mutex>
#include <thread>

#include "tests/support/files.h"

namespace browserd::testing {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;
using Job = asio::awaitable<void>;

std::string Unescape(std::string_view text) {
  int size = 0;
  char* plain = curl_easy_unescape(nullptr, std::string(text).c_str(), static_cast<int>(text.size()), &size);
  std::string result(plain, size);
  curl_free(plain);
  return result;
}

HttpRequest Describe(const http::request<http::string_body>& message) {
  const std::pair<std::string_view, std::string_view> target =
      absl::StrSplit(std::string_view(message.target()), absl::MaxSplits('?', 1));
  HttpRequest request{.method = message.method_string(), .path = Unescape(target.first), .body = message.body()};
  for (const std::string_view item : absl::StrSplit(target.second, '&', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> pair = absl::StrSplit(item, absl::MaxSplits('=', 1));
    request.query[Unescape(pair.first)] = Unescape(pair.second);
  }
  for (const auto& field : message) request.headers[absl::AsciiStrToLower(field.name_string())] = field.value();
  return request;
}

HttpReply FromFile(const std::filesystem::path& file) {
  static const std::map<std::string, std::string> kTypes = {
      {".html", "text/html; charset=utf-8"}, {".js", "text/javascript"}, {".css", "text/css"}};
  if (!std::filesystem::is_regular_file(file)) return {.body = "not found", .status = 404, .type = "text/plain"};
  const auto type = kTypes.find(file.extension());
  return {.body = Contents(file), .type = type == kTypes.end() ? "text/plain" : type->second};
}

}  // namespace

class Site::Server {
 public:
  explicit Server(Options given)
      : options(std::move(given)), acceptor(io, {asio::ip::make_address(options.address), options.port}) {
    if (!options.certificate.empty()) {
      tls.use_certificate_chain_file(options.certificate);
      tls.use_private_key_file(options.certificate, asio::ssl::context::pem);
    }
    asio::co_spawn(io, Accept(), asio::detached);
    thread = std::jthread([this] { io.run(); });
  }
  ~Server() { io.stop(); }

  Job Accept() {
    while (true) {
      tcp::socket socket = co_await acceptor.async_accept();
      ++connections;
      ++open_connections;
      asio::co_spawn(io, Greet(std::move(socket)), [this](const std::exception_ptr&) { --open_connections; });
    }
  }

  Job Greet(tcp::socket socket) {
    socket.set_option(tcp::no_delay(true));
    if (options.certificate.empty()) co_return co_await Serve(socket);
    asio::ssl::stream<tcp::socket&> secure(socket, tls);
    co_await secure.async_handshake(asio::ssl::stream_base::server);
    co_await Serve(secure);
  }

  template <typename Stream>
  Job Serve(Stream& stream) {
    for (beast::flat_buffer buffer;;) {
      http::request_parser<http::string_body> parser;
      parser.body_limit(boost::none);
      co_await http::async_read(stream, buffer, parser);
      HttpRequest request = Describe(parser.get());
      if constexpr (!std::is_same_v<Stream, tcp::socket>)
        request.resumed_tls = SSL_session_reused(stream.native_handle()) == 1;
      HttpReply reply = Answer(request);
      if (request.path == "/_/hang") {
        constexpr std::string_view kHead = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: open\n\n";
        co_await asio::async_write(stream, asio::buffer(kHead));
      }
      if (request.path == "/_/hang" || request.path == "/_/silent") continue;
      if constexpr (std::is_same_v<Stream, tcp::socket>) {
        if (request.path == "/_/echo") co_return co_await Echo(stream, parser.get());
      }
      co_await asio::steady_timer(io, std::chrono::milliseconds(reply.delay_ms)).async_wait();
      http::response<http::string_body> response(static_cast<http::status>(reply.status), 11, std::move(reply.body));
      response.set(http::field::content_type, reply.type);
      for (const auto& [name, value] : reply.headers) response.insert(name, value);
      response.prepare_payload();
      co_await http::async_write(stream, response);
      if (!response.keep_alive()) co_return;
    }
  }

  static Job Echo(tcp::socket& socket, const http::request<http::string_body>& upgrade) {
    beast::websocket::stream<tcp::socket&> websocket(socket);
    co_await websocket.async_accept(upgrade);
    for (beast::flat_buffer buffer;; buffer.clear()) {
      co_await websocket.async_read(buffer);
      co_await websocket.async_write(buffer.data());
    }
  }

  HttpReply Answer(HttpRequest request) {
    std::unique_lock lock(mutex);
    requests.push_back(request);
    const auto handler = handlers.contains(request.path) ? handlers[request.path] : nullptr;
    lock.unlock();
    if (request.path == "/_/redirect") return {.status = 302, .headers = {{"Location", request.query["to"]}}};
    HttpReply reply = handler ? handler(request) : FromFile(options.folder + request.path);
    if (request.query.contains("status")) reply.status = std::stoi(request.query["status"]);
    if (request.query.contains("delay")) reply.delay_ms = std::stoi(request.query["delay"]);
    if (request.query.contains("attachment")) reply.headers.emplace_back("Content-Disposition", "attachment");
    if (reply.status == 204) reply.body.clear();
    return reply;
  }

  Options options;
  std::atomic<int> connections = 0;
  std::atomic<int> open_connections = 0;
  std::mutex mutex;
  std::map<std::string, std::function<HttpReply(const HttpRequest&)>> handlers;
  std::vector<HttpRequest> requests;
  asio::ssl::context tls{asio::ssl::context::tls_server};
  asio::io_context io;
  tcp::acceptor acceptor;
  std::jthread thread;
};

Site::Site() : Site(Options{}) {}
Site::Site(Options options) : server_(std::make_unique<Server>(std::move(options))) {}
Site::~Site() = default;

uint16_t Site::port() const { return server_->acceptor.local_endpoint().port(); }

std::string Site::Url(std::string_view path) const { return UrlAt(server_->options.address, path); }

std::string Site::UrlAt(std::string_view host, std::string_view path) const {
  return absl::StrCat(server_->options.certificate.empty() ? "http://" : "https://", host, ":", port(), path);
}

std::string Site::Handle(const std::string& path, std::function<HttpReply(const HttpRequest&)> handler) {
  const std::scoped_lock lock(server_->mutex);
  server_->handlers[path] = std::move(handler);
  return Url(path);
}

std::string Site::Add(const std::string& path, HttpReply reply) {
  return Handle(path, [reply = std::move(reply)](const HttpRequest&) { return reply; });
}

std::string Site::Page(std::string html) {
  static std::atomic<int> count = 0;
  return Add(absl::StrCat("/page-", ++count), {.body = "<!doctype html>" + std::move(html)});
}

std::vector<HttpRequest> Site::requests() const {
  const std::scoped_lock lock(server_->mutex);
  return server_->requests;
}

int Site::Hits(std::string_view path) const {
  return static_cast<int>(std::ranges::count(requests(), path, &HttpRequest::path));
}

int Site::connections() const { return server_->connections; }
int Site::open_connections() const { return server_->open_connections; }

}  // namespace browserd::testing
