#include "server/live/live_page.h"

#include "server/live/bridge.h"
#include "server/live/page/markup.h"
#include "server/live/page/script.h"
#include "server/live/page/style.h"

namespace browserd::live {
namespace {

// A paste of the most that is allowed, with every byte escaped.
constexpr size_t kMaxRequestBytes = size_t{640} << 10U;

HttpResponse Answer(int status, std::string_view type, std::string_view body) {
  return {.status = status,
          .headers = {{"content-type", std::string(type) + "; charset=utf-8"},
                      {"content-security-policy",
                       "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
                       "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                       "require-trusted-types-for 'script'; trusted-types 'none'"},
                      {"cross-origin-resource-policy", "same-origin"},
                      {"referrer-policy", "no-referrer"},
                      {"x-content-type-options", "nosniff"},
                      {"cache-control", "no-store"}},
          .body = std::string(body)};
}

HttpResponse FileAt(std::string_view path) {
  if (path == "/live") return Answer(200, "text/html", LivePageMarkup());
  if (path == "/live/page.js") return Answer(200, "text/javascript", LivePageScript());
  if (path == "/live/page.css") return Answer(200, "text/css", LivePageStyle());
  if (path == "/live/") return {.status = 308, .headers = {{"location", "../live"}}};
  return Answer(404, "text/plain", "The live view is at /live.\n");
}

}  // namespace

Task<> ServeHttp(HttpCall& http, std::shared_ptr<grpc::Channel> channel, bool may_use_keys) {
  const HttpRequest& request = http.request();
  const std::string path = request.url.substr(0, request.url.find('?'));
  if (request.method != "GET" && request.method != "HEAD") {
    co_return co_await http.Respond({.status = 405, .headers = {{"allow", "GET, HEAD"}}});
  }
  if (path != "/live/rpc") co_return co_await http.Respond(FileAt(path));
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<WebSocket> socket, co_await http.Upgrade(kMaxRequestBytes));
  co_await Bridge(http.call(), *socket, std::move(channel), may_use_keys);
  co_return absl::OkStatus();
}

}  // namespace browserd::live
