#include "engine/net/service_dialer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <boost/asio/cancel_after.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "engine/base/environment.h"
#include "engine/egress/dialer.h"
#include "engine/net/tls_client.h"

namespace browserd {
namespace {

using asio::ip::tcp;

constexpr auto kAttemptLimit = 4s;
constexpr auto kLastAttemptLimit = 20s;

Task<> Connect(ServiceStream& stream, const std::vector<Address>& addresses, const HostPort& server) {
  boost::system::error_code first_error;
  for (const Address& address : addresses) {
    if (stream.closed) break;
    stream.socket = tcp::socket(stream.socket.get_executor());
    const tcp::endpoint endpoint(asio::ip::make_address(address.ToString()), server.port);
    const auto limit = &address == &addresses.back() ? kLastAttemptLimit : kAttemptLimit;
    auto [error] = co_await stream.socket.async_connect(endpoint, asio::cancel_after(limit, kNoThrow));
    if (!error) {
      std::ignore = stream.socket.set_option(tcp::no_delay(true), error);
      co_return absl::OkStatus();
    }
    if (!first_error) first_error = error == asio::error::operation_aborted ? asio::error::timed_out : error;
  }
  co_return Error(code::kUnreachable,
                  absl::StrCat("could not connect to ", server.ToString(), ": ", first_error.message()), "connect");
}

// As in curl, the name in lower case wins.
std::string ProxyVariable(const std::string& name) {
  std::string value = ProcessEnvironment(absl::AsciiStrToLower(name));
  return value.empty() ? ProcessEnvironment(name) : value;
}

bool SkipsProxy(const HostPort& server) {
  const std::optional<Address> address = Address::Parse(server.host);
  if (server.host == "localhost" || (address && address->IsLoopbackOrUnspecified())) return true;
  const std::string listed = absl::AsciiStrToLower(ProxyVariable("NO_PROXY"));
  for (const std::string_view entry : absl::StrSplit(listed, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    const std::optional<AddressRange> range = AddressRange::Parse(entry);
    if (entry == "*" || (address && range && range->Contains(*address))) return true;
    const std::string domain = absl::StrCat(".", absl::StripPrefix(absl::StripPrefix(entry, "*"), "."));
    if (("." + server.host).ends_with(domain) || ("." + server.ToString()).ends_with(domain)) return true;
  }
  return false;
}

Task<> ConnectThrough(std::string setting, ServiceStream& stream, const HostPort& server, Resolver& resolver) {
  const absl::StatusOr<Url> proxy = ParseUrl(setting.contains("://") ? setting : "http://" + setting);
  if (!proxy.ok() || proxy->scheme != "http")
    co_return Error(code::kUnreachable, "HTTPS_PROXY must be http://[user:password@]host[:port]", "connect");
  const absl::Status opened = co_await Tunnel(stream.socket, *proxy, server, resolver);
  if (opened.ok() && !stream.closed) co_return opened;
  co_return Error(code::kUnreachable,
                  absl::StrCat("could not connect to ", server.ToString(), " through HTTPS_PROXY: ", opened.message()),
                  "connect");
}

}  // namespace

void ServiceStream::Close() {
  closed = true;
  boost::system::error_code ignored;
  std::ignore = socket.close(ignored);
}

Task<> ServiceDialer::Dial(ServiceStream& stream, const HostPort& server, bool secure) {
  if (stream.closed) co_return Error(code::kUnreachable, "the connection was given up", "connect");
  if (!resolver_) resolver_.emplace();
  if (std::string proxy = ProxyVariable("HTTPS_PROXY"); secure && !proxy.empty() && !SkipsProxy(server)) {
    CO_RETURN_IF_ERROR(co_await ConnectThrough(std::move(proxy), stream, server, *resolver_));
  } else {
    const absl::StatusOr<std::vector<Address>> addresses = co_await resolver_->Resolve(server.host);
    if (!addresses.ok()) co_return Error(code::kUnreachable, addresses.status().message(), "dns");
    CO_RETURN_IF_ERROR(co_await Connect(stream, *addresses, server));
  }
  if (secure) co_return co_await Handshake(stream, server);
  co_return absl::OkStatus();
}

Task<> ServiceDialer::Handshake(ServiceStream& stream, const HostPort& server) {
  co_await loop_.Offload([this] { std::call_once(tls_made_, [this] { tls_ = MakeTlsContext(); }); });
  auto& tls = stream.tls.emplace(stream.socket, *tls_);
  const std::string failed = absl::StrCat("no secure connection to ", server.ToString(), ": ");
  if (!ExpectHost(tls.native_handle(), server.host)) {
    co_return Error(code::kUnreachable, failed + "its name cannot be checked", "tls");
  }
  const auto [error] = co_await tls.async_handshake(asio::ssl::stream_base::client, kNoThrow);
  if (!error) co_return absl::OkStatus();
  if (const auto verdict = SSL_get_verify_result(tls.native_handle()); verdict != X509_V_OK) {
    co_return Error(code::kUnreachable,
                    absl::StrCat(failed, "its certificate was refused: ", X509_verify_cert_error_string(verdict)),
                    "tls");
  }
  const bool by_protocol = error.category() == asio::error::get_ssl_category();
  co_return Error(code::kUnreachable, failed + error.message(), by_protocol ? "tls" : "connect");
}

}  // namespace browserd
