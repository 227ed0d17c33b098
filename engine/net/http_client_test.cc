#include "engine/net/http_client.h"

#include <absl/strings/str_cat.h>

#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

#include "tests/support/files.h"
#include "tests/support/loop_test.h"
#include "tests/support/name_server.h"
#include "tests/support/site.h"
#include "tests/support/subprocess.h"

namespace browserd {
namespace {

using asio::ip::tcp;
using testing::Eventually;
using testing::HasCode;
using testing::HasSubstr;
using testing::Not;
using testing::Site;

constexpr std::string_view kOk = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

class HttpClientTest : public testing::LoopTest {
 protected:
  absl::StatusOr<HttpResponse> Send(HttpRequest request) { return Finish(client.Send(call, std::move(request))); }

  void RunUntil(const std::function<bool()>& condition) {
    ASSERT_TRUE(Eventually([&] {
      Settle();
      return condition();
    }));
  }

  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads the environment yet.
  static void Trust(const std::string& file) { setenv("SSL_CERT_FILE", file.c_str(), 1); }

  Call call{loop, 30s};
  HttpClient client{loop};
  Site site;
};

// The test plays the server, one step at a time.
class BareServerTest : public HttpClientTest {
 protected:
  auto Post() {
    const std::string url = absl::StrCat("http://127.0.0.1:", acceptor.local_endpoint().port());
    return client.Send(call, {.method = "POST", .url = url});
  }

  void Receive() {
    RunUntil([&] { return peer.available() > 0; });
    std::string head;
    asio::read_until(peer, asio::dynamic_buffer(head), "\r\n\r\n");
  }

  absl::StatusOr<HttpResponse> AcceptAndAnswer(const Outcome<absl::StatusOr<HttpResponse>>& sent,
                                               std::string_view reply = kOk) {
    acceptor.non_blocking(true);
    RunUntil([&] {
      boost::system::error_code error;
      peer = acceptor.accept(error);
      return !error;
    });
    Receive();
    asio::write(peer, asio::buffer(reply));
    RunUntil([&] { return sent.done(); });
    return sent.get();
  }

  tcp::acceptor acceptor{loop.io(), {asio::ip::address_v4::loopback(), 0}};
  tcp::socket peer{loop.io()};
};

TEST_F(HttpClientTest, SendsAndReceivesOnOneKeptConnection) {
  const std::string url = site.Add("/a", {.body = "pong", .status = 429, .headers = {{"Retry-After", "3"}}});
  for (int i = 0; i < 3; ++i) {
    const auto response = Send({.method = "POST", .url = url + "?q=1", .headers = {{"X-Key", "k"}}, .body = "ping"});
    ASSERT_TRUE(response.ok()) << response.status();
    EXPECT_EQ(response->status, 429);
    EXPECT_EQ(response->body, "pong");
    EXPECT_EQ(response->Header("retry-after"), "3");
  }
  testing::HttpRequest seen = site.requests().back();
  EXPECT_EQ(seen.body, "ping");
  EXPECT_EQ(seen.query["q"], "1");
  EXPECT_EQ(seen.headers["x-key"], "k");
  EXPECT_EQ(seen.headers["host"], absl::StrCat("127.0.0.1:", site.port()));
  EXPECT_EQ(site.connections(), 1);
  Skip(20s);
  call = Call(loop);
  Skip(40s);
  EXPECT_TRUE(Send({.url = url}).ok());
  EXPECT_EQ(site.connections(), 2);
}

TEST_F(HttpClientTest, RefusesWhatWouldBreakTheRequestWithoutQuotingIt) {
  for (const HttpRequest& request : std::vector<HttpRequest>{
           {.url = site.Url(), .headers = {{"X-Key", "secret\r\nX-More: 1"}}},
           {.url = site.Url(), .headers = {{"X: secret", "1"}}},
           {.method = "GET /secret", .url = site.Url()},
           {.url = site.Url("/?key=secret HTTP/1.1")},
           {.url = site.UrlAt("user:secret@127.0.0.1")},
       }) {
    const absl::Status status = Send(request).status();
    EXPECT_THAT(status, HasCode("invalid_argument"));
    EXPECT_THAT(status.ToString(), Not(HasSubstr("secret")));
  }
  EXPECT_EQ(site.connections(), 0);
}

TEST_F(HttpClientTest, BoundsTheResponse) {
  const std::string url = site.Add("/big", {.body = std::string(2000, 'x')});
  EXPECT_EQ(ReasonOf(Send({.url = url, .max_response_bytes = 1999}).status()), "too_large");
  EXPECT_TRUE(Send({.url = url, .max_response_bytes = 2000}).ok());
}

TEST_F(HttpClientTest, ChecksTheCertificateAndItsName) {
  const std::string certificate = testing::MakeCertificate();
  Trust(certificate);
  const Site trusted({.certificate = certificate});
  const Site misnamed({.address = "127.0.0.2", .certificate = certificate});
  const Site unknown({.certificate = testing::MakeCertificate()});
  const testing::NameServer names([](const std::string&) { return "127.0.0.1"; });
  for (const char* host : {"localhost", "127.0.0.1", "localhost"}) {
    EXPECT_EQ(Send({.url = trusted.UrlAt(host)}).status(), absl::OkStatus());
  }
  EXPECT_EQ(trusted.connections(), 2);
  for (const std::string& url : {misnamed.Url(), unknown.Url(), trusted.UrlAt("other.test")}) {
    const absl::Status status = Send({.url = url}).status();
    EXPECT_EQ(ReasonOf(status), "tls") << url;
    EXPECT_THAT(status.message(), HasSubstr("certificate"));
    EXPECT_FALSE(WasDelivered(status));
  }
}

TEST_F(HttpClientTest, DeadlineAndCancellationCloseTheConnection) {
  const Call brief = call.Within(10s);
  const auto timed = Start(client.Send(brief, {.url = site.Url("/_/silent")}));
  const auto cancelled = Start(client.Send(call, {.url = site.Url("/_/hang")}));
  RunUntil([&] { return site.requests().size() == 2; });
  Skip(10s);
  EXPECT_THAT(timed.get(), HasCode("timeout"));
  EXPECT_TRUE(WasDelivered(timed.get().status()));
  call.Cancel(Error(code::kCallCancelled, "gone"));
  Settle();
  EXPECT_THAT(cancelled.get(), HasCode("cancelled"));
  EXPECT_TRUE(Eventually([&] { return site.open_connections() == 0; }));
}

TEST_F(HttpClientTest, StopLetsTheLoopEnd) {
  const testing::UdpListener silent_name_server("127.0.0.1", 53);
  const auto waiting = Start(client.Send(call, {.url = site.Url("/_/silent")}));
  const auto resolving = Start(client.Send(call, {.url = site.UrlAt("slow.test")}));
  ASSERT_TRUE(Send({.url = site.Url()}).ok());
  client.Stop();
  loop.io().run_for(1s);
  EXPECT_TRUE(loop.io().stopped());
  EXPECT_THAT(waiting.get(), HasCode("BROWSER_UNAVAILABLE"));
  EXPECT_THAT(resolving.get(), HasCode("BROWSER_UNAVAILABLE"));
  EXPECT_THAT(Send({.url = site.Url()}), HasCode("BROWSER_UNAVAILABLE"));
  EXPECT_TRUE(Eventually([&] { return site.open_connections() == 0; }));
}

TEST_F(BareServerTest, ReadsChunksAfterAnInterimResponse) {
  const auto response = AcceptAndAnswer(
      Start(Post()),
      "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\n\r\n");
  EXPECT_EQ(response.value_or(HttpResponse()).body, "ok");
}

TEST_F(BareServerTest, ReplacesAConnectionThatTheServerClosed) {
  ASSERT_TRUE(AcceptAndAnswer(Start(Post())).ok());
  peer.close();
  EXPECT_TRUE(AcceptAndAnswer(Start(Post())).ok());
}

TEST_F(BareServerTest, ReplacesAConnectionThatClosesJustAsItIsReused) {
  ASSERT_TRUE(AcceptAndAnswer(Start(Post())).ok());
  // One turn of the loop later, the connection has been chosen and nothing is written yet.
  loop.Post([&] { loop.Post([&] { peer.close(); }); });
  EXPECT_TRUE(AcceptAndAnswer(Start(Post())).ok());
}

TEST_F(BareServerTest, NeverRepeatsARequestThatTheServerRead) {
  ASSERT_TRUE(AcceptAndAnswer(Start(Post())).ok());
  const auto second = Start(Post());
  Receive();
  peer.close();
  RunUntil([&] { return second.done(); });
  EXPECT_EQ(ReasonOf(second.get().status()), "broken");
  EXPECT_TRUE(WasDelivered(second.get().status()));
}

}  // namespace
}  // namespace browserd
