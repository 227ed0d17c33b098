#include "engine/net/http_server.h"

#include <absl/strings/str_cat.h>

#include <boost/asio/use_awaitable.hpp>

#include "engine/net/http_connection.h"

namespace browserd {
namespace {

using asio::ip::tcp;

constexpr size_t kMaxConnections = 1024;

absl::StatusOr<std::shared_ptr<asio::ssl::context>> MakeTlsContext(const TlsIdentity& identity) {
  auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX* native = context->native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  // OpenSSL would ask the terminal for the password of an encrypted key.
  context->set_password_callback([](size_t, asio::ssl::context::password_purpose) { return std::string(); });
  boost::system::error_code error;
  if (context->use_certificate_chain(asio::buffer(identity.certificates), error)) {
    return Invalid(absl::StrCat("the TLS certificate cannot be read: ", error.message()));
  }
  if (context->use_private_key(asio::buffer(identity.key), asio::ssl::context::pem, error) ||
      SSL_CTX_check_private_key(native) != 1) {
    return Invalid("the TLS key cannot be read, or is not the certificate's");
  }
  if (identity.client_authorities.empty()) return context;
  if (context->add_certificate_authority(asio::buffer(identity.client_authorities), error)) {
    return Invalid(absl::StrCat("the clients' TLS authorities cannot be read: ", error.message()));
  }
  context->set_verify_mode(asio::ssl::verify_peer);
  // Without one, OpenSSL fails a client that resumes its session.
  constexpr std::array<unsigned char, 1> kSessionContext = {1};
  SSL_CTX_set_session_id_context(native, kSessionContext.data(), kSessionContext.size());
  return context;
}

Job AcceptAll(std::shared_ptr<HttpService> service, std::shared_ptr<tcp::acceptor> acceptor) {
  Loop& loop = service->running.loop();
  while (service->running.Check().ok()) {
    auto stream = std::make_shared<ServiceStream>(loop);
    auto [error] = co_await acceptor->async_accept(stream->socket, kNoThrow);
    if (error) {
      // Out of descriptors: trying again at once would only spin.
      std::ignore = co_await service->running.Sleep(50ms);
    } else if (service->connections < kMaxConnections) {
      ++service->connections;
      std::ignore = stream->socket.set_option(tcp::no_delay(true), error);
      loop.Spawn(ServeHttpConnection(service, std::move(stream)));
    }
  }
}

class Listener final : public HttpServer {
 public:
  Listener(Loop& loop, tcp::acceptor acceptor, Handler handler)
      : port_(acceptor.local_endpoint().port()),
        acceptor_(std::make_shared<tcp::acceptor>(std::move(acceptor))),
        service_(std::make_shared<HttpService>(Call(loop), std::move(handler))) {
    loop.Spawn(AcceptAll(service_, acceptor_));
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() override { Stop(); }

  uint16_t port() const override { return port_; }

  absl::Status UseTls(const TlsIdentity& identity) override {
    ASSIGN_OR_RETURN(service_->tls, MakeTlsContext(identity));
    return absl::OkStatus();
  }

  void Stop() override {
    service_->running.Cancel(Error(code::kShuttingDown, "the server is shutting down"));
    boost::system::error_code ignored;
    std::ignore = acceptor_->close(ignored);
  }

 private:
  uint16_t port_;
  std::shared_ptr<tcp::acceptor> acceptor_;
  std::shared_ptr<HttpService> service_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<HttpServer>> HttpServer::Listen(Loop& loop, const HostPort& address, Handler handler) {
  try {
    const std::string host = address.host == "localhost" ? "127.0.0.1" : address.host;
    const auto found = tcp::resolver(loop.io()).resolve(host, absl::StrCat(address.port), tcp::resolver::passive);
    return std::make_shared<Listener>(loop, tcp::acceptor(loop.io(), found.begin()->endpoint()), std::move(handler));
  } catch (const boost::system::system_error& error) {
    return Error(code::kEngineUnavailable,
                 absl::StrCat("could not listen on ", address.ToString(), ": ", error.code().message()));
  }
}

}  // namespace browserd
