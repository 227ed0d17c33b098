#include "engine/browser/cdp_endpoint.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "engine/egress/resolver.h"
#include "engine/net/web_socket.h"
#include "policy/json.h"
#include "policy/url.h"

namespace browserd {
namespace {

constexpr Duration kConnectLimit = 15s;

class SocketTransport final : public cdp::Transport {
 public:
  explicit SocketTransport(std::shared_ptr<WebSocket> socket) : socket_(std::move(socket)) {}

  Task<std::string> Receive() override { return socket_->Receive(); }
  void Send(std::string message) override { socket_->Send(std::move(message)); }
  void Close() override { socket_->Close(); }

 private:
  std::shared_ptr<WebSocket> socket_;
};

bool IsSecure(const Url& url) { return url.scheme == "https" || url.scheme == "wss"; }

// `scheme` is "http" or "ws", and is made secure if the URL's own is. Credentials are left out.
std::string Spell(const Url& url, std::string_view scheme, std::string_view target) {
  const HostPort server{url.server.host, url.server.port != 0 ? url.server.port : uint16_t(IsSecure(url) ? 443 : 80)};
  return absl::StrCat(scheme, IsSecure(url) ? "s" : "", "://", server.ToString(), target);
}

std::string_view PathOf(const Url& url) { return std::string_view(url.target).substr(0, url.target.find('?')); }
std::string_view QueryOf(const Url& url) { return std::string_view(url.target).substr(PathOf(url).size()); }

// A browser in a container or behind a proxy names itself by an address that means nothing here.
bool NamesItself(const Url& socket, const Url& endpoint) {
  const std::optional<Address> address = Address::Parse(socket.server.host);
  return socket.server.host == endpoint.server.host || socket.server.host == "localhost" ||
         (address && !address->IsPublic());
}

Task<HttpResponse> AskVersion(const Call& call, HttpClient& http, const Url& url, HttpRequest request) {
  const std::string_view base = absl::StripSuffix(absl::StripSuffix(PathOf(url), "/"), "/json/version");
  request.url = Spell(url, "http", absl::StrCat(base, "/json/version", QueryOf(url)));
  request.max_response_bytes = size_t{64} * 1024;
  return http.Send(call, std::move(request));
}

// Gives `request` the URL of the browser's socket.
Task<> Discover(const Call& call, HttpClient& http, Url url, HttpRequest& request) {
  CO_ASSIGN_OR_RETURN(HttpResponse answer, co_await AskVersion(call, http, url, request));
  // Chromium refuses to be called by any name but localhost, such as a container's.
  if (answer.status == 500 && answer.body.starts_with("Host header") && !IsSecure(url)) {
    Resolver resolver;
    CO_ASSIGN_OR_RETURN(const std::vector<Address> addresses, co_await resolver.Resolve(url.server.host));
    url.server.host = addresses.front().ToString();
    CO_ASSIGN_OR_RETURN(answer, co_await AskVersion(call, http, url, request));
  }
  if (answer.status != 200)
    co_return Error(code::kUnreachable, absl::StrCat("/json/version answered HTTP ", answer.status), "refused");
  const absl::StatusOr<Url> socket =
      ParseUrl(StringAt(ParseShallowJson(answer.body).value_or(Json()), "webSocketDebuggerUrl"));
  if (!socket.ok()) co_return Error(code::kUnreachable, "/json/version names no webSocketDebuggerUrl", "refused");
  if (NamesItself(*socket, url)) {
    request.url = Spell(url, "ws", absl::StrCat(PathOf(*socket), QueryOf(QueryOf(*socket).empty() ? url : *socket)));
  } else {
    // The headers were meant for the endpoint's host alone.
    request = {.url = Spell(*socket, "ws", socket->target)};
  }
  co_return absl::OkStatus();
}

Task<std::shared_ptr<WebSocket>> Connect(const Call& call, HttpClient& http, CdpEndpoint endpoint) {
  CO_ASSIGN_OR_RETURN(const Url url, ParseUrl(endpoint.url));
  HttpRequest request{.url = Spell(url, "ws", url.target), .headers = std::move(endpoint.headers)};
  if (!url.user.empty() || !url.password.empty()) {
    request.headers.emplace_back("Authorization",
                                 "Basic " + absl::Base64Escape(absl::StrCat(url.user, ":", url.password)));
  }
  if (url.scheme.starts_with("http")) CO_RETURN_IF_ERROR(co_await Discover(call, http, url, request));
  request.max_response_bytes = cdp::kMaxMessageBytes;
  co_return co_await WebSocket::Connect(call, http.dialer(), std::move(request));
}

}  // namespace

Task<std::shared_ptr<cdp::Transport>> ConnectCdp(const Call& call, HttpClient& http, CdpEndpoint endpoint) {
  absl::StatusOr<std::shared_ptr<WebSocket>> socket =
      co_await Connect(call.Within(kConnectLimit), http, std::move(endpoint));
  if (socket.ok()) co_return std::make_shared<SocketTransport>(*std::move(socket));
  const absl::Status& failure = socket.status();
  if (Is(failure, code::kTimeout))
    co_return Error(code::kUnreachable, "the remote browser did not answer in time", "silent");
  CO_RETURN_IF_ERROR(call.Check());
  co_return Error(code::kUnreachable, absl::StrCat("the remote browser cannot be reached: ", failure.message()),
                  ReasonOf(failure));
}

}  // namespace browserd
