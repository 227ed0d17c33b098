#include "engine/egress/proxy_request.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "policy/error.h"

namespace browserd {
namespace {

namespace http = boost::beast::http;

std::string PasswordOf(std::string_view authorization) {
  std::string decoded;
  if (!absl::ConsumePrefix(&authorization, "Basic ") || !absl::Base64Unescape(authorization, &decoded)) return "";
  return decoded.substr(decoded.find(':') + 1);
}

}  // namespace

absl::StatusOr<ProxyRequest> ProxyRequest::Parse(std::string_view head) {
  http::request_parser<http::empty_body> parser;
  parser.header_limit(kMaxProxyHeadBytes);
  parser.body_limit(boost::none);
  boost::system::error_code error;
  parser.put(boost::asio::buffer(head), error);
  // Chromium streams a request body only over HTTP/2, which is always inside a tunnel.
  if (!parser.is_header_done() || parser.chunked()) return Invalid("not a request that a browser sends to a proxy");

  const auto& message = parser.get();
  ProxyRequest request{.is_tunnel = message.method() == http::verb::connect,
                       .password = PasswordOf(message[http::field::proxy_authorization]),
                       .body_size = parser.content_length().value_or(0)};
  std::string_view target = message.target();
  if (request.is_tunnel) {
    ASSIGN_OR_RETURN(request.server, ParseHostPort(target));
    return request;
  }
  if (!absl::ConsumePrefix(&target, "http://") || !target.contains('/')) return Invalid("not an absolute http URL");
  const size_t path = target.find('/');
  ASSIGN_OR_RETURN(const Url origin, ParseUrl(absl::StrCat("http://", target.substr(0, path))));
  request.server = origin.server;
  std::string& out = request.forwarded_head;
  absl::StrAppend(&out, std::string_view(message.method_string()), " ", target.substr(path), " HTTP/1.1\r\n");
  for (const auto& field : message) {
    if (field.name() == http::field::proxy_authorization) continue;
    const std::string_view name = field.name() == http::field::proxy_connection ? "Connection" : field.name_string();
    absl::StrAppend(&out, name, ": ", std::string_view(field.value()), "\r\n");
  }
  out += "\r\n";
  return request;
}

}  // namespace browserd
