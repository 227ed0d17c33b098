#include "server/http_front.h"

#include <future>

#include "policy/address.h"
#include "policy/text.h"
#include "server/live/live_page.h"

namespace browserd {

namespace {

HttpResponse Plain(int status, std::string text) {
  return {status,
          {{"content-type", "text/plain; charset=utf-8"},
           {"x-content-type-options", "nosniff"},
           {"cache-control", "no-store"}},
          std::move(text) + "\n"};
}

}  // namespace

HttpFront::~HttpFront() {
  if (server_) loop_.Post([this] { server_->Stop(); });
  if (!thread_.joinable()) loop_.io().run();
}

absl::StatusOr<uint16_t> HttpFront::Listen(const HostPort& address, const std::optional<TlsIdentity>& tls) {
  ASSIGN_OR_RETURN(server_, HttpServer::Listen(loop_, address, [this](HttpCall& http) { return Route(http); }));
  secure_ = tls.has_value();
  needs_client_certificates_ = tls && !tls->client_authorities.empty();
  if (tls) RETURN_IF_ERROR(server_->UseTls(*tls));
  return server_->port();
}

void HttpFront::Serve(std::shared_ptr<grpc::Channel> channel, const std::string& public_url) {
  channel_ = std::move(channel);
  mcp_ = std::make_unique<mcp::HttpEndpoint>(channel_);
  public_origin_ = OriginOf(public_url);
  thread_ = std::jthread([this] { loop_.io().run(); });
}

absl::Status HttpFront::UseTls(const TlsIdentity& identity) {
  std::promise<absl::Status> outcome;
  loop_.Post([&] { outcome.set_value(server_->UseTls(identity)); });
  return outcome.get_future().get();
}

// A page in someone's browser can reach this port under a name of its own, or send requests to it from its own origin.
absl::Status HttpFront::CheckSource(const HttpCall& http, bool host_matters) const {
  const absl::StatusOr<Url> asked = ParseUrl(absl::StrCat(secure_ ? "https://" : "http://", http.Header("host"), "/"));
  if (!asked.ok()) return Invalid("the Host header is not valid");
  const std::string& host = asked->server.host;
  const absl::StatusOr<Url> announced = ParseUrl(public_origin_);
  if (host_matters && host != "localhost" && !Address::Parse(host) &&
      (!announced.ok() || host != announced->server.host)) {
    return Invalid(absl::StrCat("this server is not known as ", Quote(host), "; set publicUrl in its configuration"));
  }
  const std::string origin = http.Header("origin");
  if (origin.empty() || origin == asked->Origin() || origin == public_origin_) return absl::OkStatus();
  return Invalid("requests from another origin are refused");
}

Task<> HttpFront::Route(HttpCall& http) {
  const std::string& target = http.request().url;
  const std::string path = target.substr(0, target.find('?'));
  if (path == "/healthz")
    co_return co_await http.Respond(health_.alive() ? Plain(200, "alive") : Plain(503, "stalled"));
  if (path == "/readyz")
    co_return co_await http.Respond(health_.ready() ? Plain(200, "ready") : Plain(503, "not ready"));

  // With keys, programs may use any name that leads here, such as a Service's.
  const bool is_for_programs = path == "/metrics" || path == "/mcp";
  if (const absl::Status source = CheckSource(http, !is_for_programs || !gate_.needs_keys()); !source.ok()) {
    co_return co_await http.Respond(Plain(403, std::string(source.message())));
  }
  if (path == "/metrics") {
    const absl::StatusOr<Caller> caller = gate_.Identify({{"authorization", http.Header("authorization")}});
    co_return co_await http.Respond({200,
                                     {{"content-type", "text/plain; version=0.0.4; charset=utf-8"}},
                                     metrics_.Text(caller.ok() && caller->is_operator)});
  }
  const bool may_use_keys = !needs_client_certificates_ || http.has_client_certificate();
  if (path == "/mcp" && !may_use_keys) {
    co_return co_await http.Respond(Plain(403, "this server needs a client certificate"));
  }
  if (path == "/mcp" && mcp_) co_return co_await mcp_->Serve(http);
  if (path == "/live" || path.starts_with("/live/")) co_return co_await live::ServeHttp(http, channel_, may_use_keys);
  co_return co_await http.Respond(Plain(404, "not found"));
}

}  // namespace browserd
