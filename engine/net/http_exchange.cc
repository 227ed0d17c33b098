#include "engine/net/http_exchange.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "engine/net/wire.h"

namespace browserd {
namespace {

namespace http = boost::beast::http;

constexpr size_t kMaxHeaderBytes = size_t{32} * 1024;

bool IsToken(std::string_view text) {
  return !text.empty() && text.size() <= kMaxHeaderBytes && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("!#$%&'*+-.^_`|~").contains(c);
  });
}

// A server that hangs up in good order acknowledges all that it has received, so it cannot have read the rest.
bool HungUpBeforeReceiving(ServiceStream& stream, const boost::system::error_code& error) {
  int unacknowledged = 0;
  return (error == http::error::end_of_stream || error == asio::ssl::error::stream_truncated) &&
         ioctl(stream.socket.native_handle(), SIOCOUTQ, &unacknowledged) == 0 && unacknowledged > 0;
}

http::request<http::span_body<const char>> Compose(const Url& url, const HttpRequest& request) {
  http::request<http::span_body<const char>> message;
  message.method_string(request.method);
  message.target(url.target);
  message.set(http::field::user_agent, "browserd");
  for (const auto& [name, value] : request.headers) message.set(name, value);
  message.set(http::field::host, url.Origin().substr(url.scheme.size() + std::string_view("://").size()));
  message.body() = {request.body.data(), request.body.size()};
  message.prepare_payload();
  return message;
}

HttpResponse Describe(http::response<http::string_body> message) {
  HttpResponse response{.status = static_cast<int>(message.result_int()), .body = std::move(message.body())};
  for (const auto& field : message) response.headers[absl::AsciiStrToLower(field.name_string())] = field.value();
  return response;
}

absl::Status Failure(const HttpExchange& exchange, const boost::system::error_code& error) {
  const std::string server = exchange.url.server.ToString();
  if (error == http::error::body_limit) {
    return Error(code::kUnreachable,
                 absl::StrCat(server, " answered with more than ", exchange.request.max_response_bytes, " bytes"),
                 "too_large");
  }
  return Error(code::kUnreachable, absl::StrCat("the connection to ", server, " broke: ", error.message()), "broken");
}

Task<HttpResponse> Converse(HttpExchange& exchange, ServiceStream& connection) {
  Wire stream(connection);
  const auto message = Compose(exchange.url, exchange.request);
  if (const auto [error, size] = co_await http::async_write(stream, message, kNoThrow); error) {
    co_return Failure(exchange, error);
  }
  exchange.delivered = true;
  for (boost::beast::flat_buffer buffer;;) {
    http::response_parser<http::string_body> parser;
    parser.header_limit(kMaxHeaderBytes);
    parser.body_limit(exchange.request.max_response_bytes);
    parser.skip(message.method() == http::verb::head);
    if (const auto [error, size] = co_await http::async_read(stream, buffer, parser, kNoThrow); error) {
      if (!parser.got_some() && HungUpBeforeReceiving(connection, error)) exchange.delivered = false;
      co_return Failure(exchange, error);
    }
    const bool interim = parser.get().result_int() < 200;
    if (interim) continue;
    exchange.keep_alive = parser.keep_alive() && buffer.size() == 0;
    co_return Describe(parser.release());
  }
}

}  // namespace

// No message here quotes the URL or a header's value, because either can hold a key.
absl::StatusOr<HttpExchange> HttpExchange::Prepare(HttpRequest request) {
  ASSIGN_OR_RETURN(Url url, ParsePageUrl(request.url));
  if (!std::ranges::all_of(url.target, absl::ascii_isgraph)) return Invalid("the URL must be percent-encoded");
  if (!IsToken(request.method)) return Invalid("the HTTP method is not valid");
  for (const auto& [name, value] : request.headers) {
    if (!IsToken(name)) return Invalid("a header's name is not valid");
    if (value.size() > kMaxHeaderBytes || std::ranges::any_of(value, absl::ascii_iscntrl)) {
      return Invalid(absl::StrCat("the header ", name, " is too long or holds a control character"));
    }
  }
  return HttpExchange{.url = std::move(url), .request = std::move(request)};
}

Task<HttpResponse> HttpExchange::RunOn(ServiceStream& stream) { return Converse(*this, stream); }

}  // namespace browserd
