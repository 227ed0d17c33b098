#include "engine/store/redis_client.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <boost/redis/connection.hpp>
// The library's own code is compiled here, and nowhere else.
#include <boost/redis/src.hpp>

#include "engine/net/tls_client.h"

namespace browserd {
namespace {

namespace redis = boost::redis;

constexpr auto kLongestWait = 3s;
// So that a frozen server does not hold up every call for that long.
constexpr auto kWaitWhileSilent = 500ms;
// A connection that is silent for twice this long is dropped.
constexpr auto kPingEvery = 2s;
constexpr auto kConnectLimit = 3s;
constexpr size_t kMostBytesInFlight = size_t{256} << 20;
constexpr size_t kReadBytes = size_t{32} << 10;

// A command and its reply. The connection keeps it, so that its caller can stop waiting.
struct Exchange {
  void Take(const redis::resp3::node_view& node) {
    using enum redis::resp3::type;
    if (node.data_type == simple_error || node.data_type == blob_error) {
      refusal = node.value;
    } else if (!redis::resp3::is_aggregate(node.data_type) && node.data_type != null) {
      reply.emplace_back(node.value);
    }
  }

  redis::request request;
  std::vector<std::string> reply;
  std::string refusal;
  bool answered = false;
  Signal<> changed;
};

redis::config ConfigOf(const RedisServer& server) {
  redis::config config;
  config.use_ssl = server.tls;
  config.addr = {server.address.host, absl::StrCat(server.address.port)};
  config.use_setup = true;
  config.setup.clear();
  if (server.user.empty() && server.password.empty()) {
    config.setup.hello();
  } else {
    config.setup.hello(server.user.empty() ? "default" : server.user, server.password);
  }
  if (server.database != 0) config.setup.push("SELECT", server.database);
  config.resolve_timeout = config.connect_timeout = config.ssl_handshake_timeout = kConnectLimit;
  config.health_check_interval = kPingEvery;
  config.read_buffer_append_size = kReadBytes;
  // Its own reconnection would forget which host the certificate must be for, and keep commands waiting.
  config.reconnect_wait_interval = 0s;
  return config;
}

// Another handle to the same settings, which are slow to make.
asio::ssl::context Share(asio::ssl::context& context) {
  SSL_CTX_up_ref(context.native_handle());
  return asio::ssl::context(context.native_handle());
}

}  // namespace

// One connection, from dialling to its end.
struct RedisClient::Link : std::enable_shared_from_this<Link> {
  Link(Loop& loop, asio::ssl::context tls)
      : connection(loop.io().get_executor(), std::move(tls),
                   redis::logger(redis::logger::level::err, [this](auto, std::string_view message) {
                     if (trouble.empty()) trouble = message;
                   })) {}

  auto& stream() {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    // Nothing else reaches the TLS session or the socket.
    return connection.next_layer();
#pragma GCC diagnostic pop
  }

  void Start(const RedisServer& server) {
    if (server.tls && !ExpectHost(stream().native_handle(), server.address.host)) {
      End("its name cannot be checked against a certificate");
      return;
    }
    connection.async_run(ConfigOf(server), [self = shared_from_this()](boost::system::error_code error) {
      const auto verdict = SSL_get_verify_result(self->stream().native_handle());
      self->End(verdict != X509_V_OK
                    ? absl::StrCat("its certificate was refused: ", X509_verify_cert_error_string(verdict))
                : error == redis::error::resp3_hello ? self->trouble
                                                     : error.message());
    });
    // Commands wait for this. Sent behind a login or SELECT that fails, they would run as another user or elsewhere.
    const auto greeting = std::make_shared<Exchange>();
    greeting->request.push("PING");
    on_greeting = greeting->changed.Subscribe([this] {
      ready = true;
      boost::system::error_code ignored;
      std::ignore = stream().next_layer().set_option(asio::ip::tcp::no_delay(true), ignored);
      changed.Emit();
    });
    Send(greeting);
  }

  void Send(const std::shared_ptr<Exchange>& exchange) {
    bytes_in_flight += exchange->request.payload().size();
    redis::any_adapter::impl_t take = [exchange](auto event, const auto& node, auto&) {
      if (event == redis::any_adapter::parse_event::node) exchange->Take(node);
    };
    connection.async_exec(exchange->request, redis::any_adapter(std::move(take)),
                          [self = shared_from_this(), exchange](boost::system::error_code error, size_t) {
                            self->bytes_in_flight -= exchange->request.payload().size();
                            // A failure is the connection's, and its end says why.
                            if (error) return;
                            exchange->answered = true;
                            exchange->changed.Emit();
                          });
  }

  void End(std::string why) {
    if (std::exchange(ended, true)) return;
    trouble = std::move(why);
    connection.cancel();
    changed.Emit();
  }

  std::string trouble;
  redis::connection connection;
  Subscription on_greeting;
  bool ready = false;
  bool ended = false;
  size_t bytes_in_flight = 0;
  Signal<> changed;
};

absl::StatusOr<std::unique_ptr<RedisClient>> RedisClient::Make(Loop& loop, RedisServer server) {
  auto tls = MakeTlsContext(server.tls && server.ca_file.empty());
  if (!server.ca_file.empty()) {
    if (!server.tls) return Invalid("BROWSERD_STORE_CA_FILE is set, but store does not start with rediss://");
    if (SSL_CTX_load_verify_file(tls->native_handle(), server.ca_file.c_str()) != 1) {
      ERR_clear_error();
      return Invalid(absl::StrCat("BROWSERD_STORE_CA_FILE: no PEM certificate can be read from ", server.ca_file));
    }
  }
  std::unique_ptr<RedisClient> client(new RedisClient(loop, std::move(server)));
  client->tls_ = std::move(tls);
  return client;
}

void RedisClient::Stop() {
  stopped_ = true;
  if (link_) link_->End("this server is stopping");
}

std::shared_ptr<RedisClient::Link> RedisClient::Connect() {
  if (!link_ || link_->ended) {
    link_ = std::make_shared<Link>(loop_, Share(*tls_));
    link_->Start(server_);
  }
  return link_;
}

Task<std::vector<std::string>> RedisClient::Run(Call call, std::vector<std::string> command) {
  CO_RETURN_IF_ERROR(call.Check());
  if (stopped_) co_return Unavailable("this server is stopping");
  const std::shared_ptr<Link> link = Connect();
  const Instant limit = call.now() + (silent_ ? Duration(kWaitWhileSilent) : kLongestWait);
  CO_RETURN_IF_ERROR(co_await call.UntilOr(limit, link->changed, [&] { return link->ready || link->ended; }));

  const auto exchange = std::make_shared<Exchange>();
  if (link->ready && !link->ended) {
    if (link->bytes_in_flight > kMostBytesInFlight) co_return Unavailable("it is not keeping up");
    exchange->request.push_range(command.front(), std::next(command.begin()), command.end());
    command.clear();
    link->Send(exchange);
    const Subscription on_end = link->changed.Subscribe([&] { exchange->changed.Emit(); });
    CO_RETURN_IF_ERROR(
        co_await call.UntilOr(limit, exchange->changed, [&] { return exchange->answered || link->ended; }));
  }
  if (!exchange->answered && link->ended) co_return Unavailable(link->trouble);
  silent_ = !exchange->answered;
  if (silent_) co_return Unavailable("it does not answer");
  // After a failover the old primary keeps its connections, while its name leads to the new one.
  if (exchange->refusal.contains("READONLY")) link->End(exchange->refusal);
  if (!exchange->refusal.empty()) co_return Unavailable(exchange->refusal);
  co_return std::move(exchange->reply);
}

absl::Status RedisClient::Unavailable(std::string_view why) const {
  // A server that does not know a command quotes its arguments, which for a login hold the password.
  why = why.substr(0, why.find(", with args beginning"));
  return Error(code::kStoreUnavailable, absl::StrCat("the store at ", server_.address.ToString(), " failed: ",
                                                     absl::StrReplaceAll(why, {{server_.password, "[redacted]"}})));
}

}  // namespace browserd
