#include "engine/net/http_server.h"

#include <absl/strings/str_cat.h>

#include <boost/asio/write.hpp>

#include "engine/net/http_client.h"
#include "engine/net/service_dialer.h"
#include "tests/support/files.h"
#include "tests/support/loop_test.h"
#include "tests/support/subprocess.h"

namespace browserd {
namespace {

using asio::ip::tcp;
using testing::HasCode;
using testing::HasSubstr;
using testing::Not;
using ::testing::StartsWith;

class HttpServerTest : public testing::LoopTest {
 protected:
  Task<> Handle(HttpCall& http) {
    const std::string& path = http.request().url;
    if (path == "/fail") co_return Invalid("an inner detail");
    if (path == "/stream") {
      CO_RETURN_IF_ERROR(co_await http.BeginStream({.status = 200}));
      for (const char* piece : {"one ", "", "two"}) CO_RETURN_IF_ERROR(co_await http.Write(piece));
      co_return absl::OkStatus();
    }
    if (path == "/wait") {
      waiting = true;
      ended = co_await http.call().Sleep(Call::kForever);
      co_return ended;
    }
    if (path == "/echo") {
      CO_ASSIGN_OR_RETURN(const auto socket, co_await http.Upgrade(1 << 20));
      socket->Send(http.Header("x-key"));
      for (auto message = co_await socket->Receive(); message.value_or("") != "bye";
           message = co_await socket->Receive()) {
        CO_RETURN_IF_ERROR(ended = message.status());
        socket->Send(*message, true);
      }
      socket->Send("last");
      co_return absl::OkStatus();
    }
    co_return co_await http.Respond({.status = 201,
                                     .headers = {{"x-seen", http.Header("x-key") + "\r\nx-forged: 1"}},
                                     .body = path + http.request().body});
  }

  std::string Address(std::string_view path, std::string_view scheme = "http") const {
    return absl::StrCat(scheme, "://127.0.0.1:", server->port(), path);
  }

  absl::StatusOr<std::shared_ptr<WebSocket>> Connect(std::string url) {
    return Finish(WebSocket::Connect(call, dialer, {.url = std::move(url), .headers = {{"X-Key", "k"}}}));
  }

  void RunUntil(const std::function<bool()>& condition) {
    ASSERT_TRUE(testing::Eventually([&] {
      Settle();
      return condition();
    }));
  }

  void SendRaw(std::string_view bytes) {
    raw = tcp::socket(loop.io());
    raw.connect({asio::ip::address_v4::loopback(), server->port()});
    asio::write(raw, asio::buffer(bytes));
    raw.non_blocking(true);
  }

  std::string ReadToEnd() {
    std::string all;
    RunUntil([&] {
      std::array<char, 4096> piece{};
      boost::system::error_code error;
      all.append(piece.data(), raw.read_some(asio::buffer(piece), error));
      return error && error != asio::error::would_block;
    });
    return all;
  }

  Call call{loop, 300s};
  bool waiting = false;
  absl::Status ended;
  std::shared_ptr<HttpServer> server =
      *HttpServer::Listen(loop, {"127.0.0.1", 0}, [this](HttpCall& http) { return Handle(http); });
  HttpClient client{loop};
  std::shared_ptr<ServiceDialer> dialer = std::make_shared<ServiceDialer>(loop);
  tcp::socket raw{loop.io()};
};

TEST_F(HttpServerTest, AnswersWholeAndInPieces) {
  const std::string body(3 << 20, 'x');
  const auto whole =
      Finish(client.Send(call, {.method = "POST", .url = Address("/a?b"), .headers = {{"X-Key", "k"}}, .body = body}));
  ASSERT_TRUE(whole.ok()) << whole.status();
  EXPECT_EQ(whole->status, 201);
  EXPECT_TRUE(whole->body == "/a?b" + body);
  EXPECT_THAT(whole->Header("x-seen"), StartsWith("k"));
  EXPECT_EQ(whole->Header("x-forged"), "");
  EXPECT_EQ(Finish(client.Send(call, {.url = Address("/stream")}))->body, "one two");
  const auto failed = Finish(client.Send(call, {.url = Address("/fail")}));
  EXPECT_EQ(failed->status, 500);
  EXPECT_THAT(failed->body, Not(HasSubstr("inner")));
}

TEST_F(HttpServerTest, AnswersPipelinedRequestsInOrder) {
  SendRaw("GET /first HTTP/1.1\r\n\r\nGET /second HTTP/1.1\r\nConnection: close\r\n\r\n");
  EXPECT_THAT(ReadToEnd(), ::testing::ContainsRegex("/firstHTTP.*/second$"));
}

TEST_F(HttpServerTest, RefusesWhatIsMalformedOrTooLarge) {
  SendRaw("\x16\x03\x01 hello\r\n\r\n");
  EXPECT_THAT(ReadToEnd(), StartsWith("HTTP/1.1 400"));
  SendRaw(absl::StrCat("GET / HTTP/1.1\r\nA: ", std::string(40000, 'a'), "\r\n\r\n"));
  EXPECT_THAT(ReadToEnd(), StartsWith("HTTP/1.1 431"));
  SendRaw("POST / HTTP/1.1\r\nContent-Length: 17000000\r\n\r\n");
  EXPECT_THAT(ReadToEnd(), StartsWith("HTTP/1.1 413"));
}

TEST_F(HttpServerTest, DropsAClientThatStalls) {
  SendRaw("GET / HT");
  Settle();
  Skip(11s);
  EXPECT_EQ(ReadToEnd(), "");
}

TEST_F(HttpServerTest, CancelsACallWhoseClientHangsUp) {
  SendRaw("GET /wait HTTP/1.1\r\n\r\n");
  RunUntil([&] { return waiting; });
  Skip(200s);
  EXPECT_TRUE(ended.ok());
  raw.close();
  RunUntil([&] { return !ended.ok(); });
  EXPECT_THAT(ended, HasCode("cancelled"));
}

TEST_F(HttpServerTest, LeavesNothingRunningOnceStopped) {
  SendRaw("GET /wait HTTP/1.1\r\n\r\n");
  const auto socket = Connect(Address("/echo", "ws")).value();
  ASSERT_TRUE(Finish(socket->Receive()).ok());
  RunUntil([&] { return waiting; });
  server->Stop();
  loop.io().run_for(10s);
  EXPECT_TRUE(loop.io().stopped());
  EXPECT_THAT(ended, HasCode("BROWSER_UNAVAILABLE"));
}

TEST_F(HttpServerTest, SaysWhenThePortIsTaken) {
  EXPECT_THAT(HttpServer::Listen(loop, {"127.0.0.1", server->port()}, nullptr).status(), HasCode("engine_unavailable"));
}

TEST_F(HttpServerTest, CarriesMessagesBothWaysToTheLast) {
  const auto socket = *Connect(Address("/echo", "ws"));
  const std::string large(1 << 20, 'x');
  for (const std::string& message : {large, std::string(), std::string("bye")}) socket->Send(message);
  for (const std::string& message : {std::string("k"), large, std::string(), std::string("last")}) {
    EXPECT_TRUE(Finish(socket->Receive()).value() == message) << message.size();
  }
  EXPECT_THAT(Finish(socket->Receive()).status(), HasCode("unreachable"));
}

TEST_F(HttpServerTest, EndsAWebSocketOnAMessageThatIsTooLarge) {
  const auto socket = *Connect(Address("/echo", "ws"));
  socket->Send(std::string((1 << 20) + 1, 'x'));
  RunUntil([&] { return !ended.ok(); });
  EXPECT_EQ(ReasonOf(ended), "too_large");
}

TEST_F(HttpServerTest, ARefusedWebSocketNamesTheStatusAndNotTheUrl) {
  const absl::Status refused = Connect(Address("/other?key=secret", "ws")).status();
  EXPECT_EQ(DetailOf(refused, "status"), "201");
  EXPECT_THAT(refused.ToString(), Not(HasSubstr("secret")));
  EXPECT_EQ(Finish(client.Send(call, {.url = Address("/echo")}))->status, 400);
}

TEST_F(HttpServerTest, ServesTlsAndKeepsItsIdentityWhenGivenABadOne) {
  const std::string file = testing::MakeCertificate();
  const std::string pem = testing::Contents(file);
  setenv("SSL_CERT_FILE", file.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no other thread reads it yet.
  ASSERT_TRUE(server->UseTls({.certificates = pem, .key = pem, .client_authorities = pem}).ok());
  EXPECT_THAT(server->UseTls({.certificates = pem, .key = "no key"}), HasCode("invalid_argument"));
  EXPECT_EQ(Finish(client.Send(call, {.url = Address("/stream", "https")})).value().body, "one two");
  const auto socket = Connect(Address("/echo", "wss")).value();
  EXPECT_EQ(Finish(socket->Receive()).value(), "k");
}

}  // namespace
}  // namespace browserd
