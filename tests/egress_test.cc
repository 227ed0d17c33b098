// The guard, against listeners in the test's own network namespace. 127.0.0.1 is exempt and 127.0.0.2 is not.
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

#include "tests/support/name_server.h"
#include "tests/support/test_server.h"

namespace browserd::testing {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

constexpr std::array kHttpWays = {"image",     "fetch",    "redirect",         "frame",
                                  "popup",     "prefetch", "beacon",           "event-stream",
                                  "websocket", "worker",   "worker-websocket", "service-worker"};

// Has a page try the 15 ways out, each at a listener of its own on `address`, and gives those that arrived.
std::vector<std::string> WaysThatGetThrough(const TestServer& server, const std::string& address, size_t expected) {
  Site home;
  std::map<std::string, std::unique_ptr<Site>> sites;
  std::map<std::string, std::unique_ptr<UdpListener>> sockets;
  Json targets;
  for (const std::string way : kHttpWays) {
    targets[way] = absl::StrCat(address, ":", (sites[way] = std::make_unique<Site>(Site::Options{address}))->port());
  }
  targets["turn"] =
      absl::StrCat(address, ":", (sites["turn"] = std::make_unique<Site>(Site::Options{address}))->port());
  for (const std::string way : {"stun", "webtransport"}) {
    targets[way] = absl::StrCat(address, ":", (sockets[way] = std::make_unique<UdpListener>(address, 0))->port());
  }
  const auto arrived = [&] {
    std::vector<std::string> ways;
    for (const auto& [way, site] : sites) {
      if (site->connections() > 0) ways.push_back(way);
    }
    for (const auto& [way, socket] : sockets) {
      if (socket->datagrams() > 0) ways.push_back(way);
    }
    return ways;
  };
  home.Add("/targets", {.body = targets.dump()});
  home.Handle("/enough",
              [&](const HttpRequest&) { return HttpReply{.body = arrived().size() >= expected ? "yes" : "no"}; });
  EXPECT_THAT(server.ReadUrl(home.Url("/ways-out.html"), {{"waitFor", "#done"}}), Succeeds());
  return arrived();
}

TEST(EgressTest, NoneOfTheFifteenWaysOutGetsThrough) {
  EXPECT_THAT(WaysThatGetThrough(SharedServer(), "127.0.0.2", 0), ::testing::IsEmpty());
  // The namespace's other interface, where WebRTC is willing to send.
  EXPECT_THAT(WaysThatGetThrough(SharedServer(), "192.0.2.1", 0), ::testing::IsEmpty());
  EXPECT_THAT(SharedServer().Logged("blocked"), ::testing::Contains(Has(R"({"code": "blocked_private_host"})")));
}

TEST(EgressTest, EveryTcpWayGetsThroughToAnAllowedListener) {
  const TestServer server(Json{{"allowPrivateHosts", {"127.0.0.1", "192.0.2.1"}}});
  std::vector<std::string> expected(kHttpWays.begin(), kHttpWays.end());
  expected.emplace_back("turn");
  // UDP cannot go through a proxy, so it stays off even there.
  EXPECT_THAT(WaysThatGetThrough(server, "192.0.2.1", 13), ::testing::UnorderedElementsAreArray(expected));
}

TEST(EgressTest, AllFifteenGetThroughWithoutTheGuard) {
  Site home;
  const std::string unguarded = WriteScratch("chromium", R"(#!/bin/bash
      for flag; do [[ $flag =~ webrtc|quic|resolver-rules ]] || kept+=("$flag"); done
      exec chromium-headless-shell "${kept[@]}" 3< <(sed -uz 's/<-loopback>/&;192.0.2.1/' <&3))");
  const TestServer server(Json{{"chromium", unguarded}});
  EXPECT_THAT(WaysThatGetThrough(server, "192.0.2.1", 15), ::testing::SizeIs(15));
}

TEST(EgressTest, RefusesACallersUrlInTheDocumentedOrder) {
  const TestServer server(Json::parse(R"({"allowPrivateHosts": [], "browser": {},
      "browsers": [{"name": "shop", "allowedDomains": ["shop.test", "127.0.0.3"]}]})"));
  const Site forbidden({.address = "127.0.0.2"});
  for (const char* url : {"", "shop.test", "file:///etc/passwd", "javascript:1", "data:text/html,x", "chrome://version",
                          "view-source:http://shop.test", "http://user:secret@127.0.0.2/", "http://"}) {
    EXPECT_THAT(server.ReadUrl(url, {{"browser", "shop"}}), AllOf(FailsWith("invalid_argument"), Has(R"({"grpc": 3})")))
        << url;
  }
  EXPECT_THAT(server.ReadUrl(forbidden.Url(), {{"browser", "shop"}}), FailsWith("BROWSER_DOMAIN_NOT_ALLOWED"));
  EXPECT_THAT(server.ReadUrl("http://127.0.0.3/", {{"browser", "shop"}}), FailsWith("blocked_private_host"));
  for (const char* host : {"127.0.0.2", "2130706434", "0x7f.2", "0177.0.0.2", "127.2", "127.0.0.2.", "[::ffff:7f00:2]",
                           "１２７.０.０.２", "%31%32%37.0.0.2", "localhost", "a.localhost", "intranet"}) {
    EXPECT_THAT(server.ReadUrl(forbidden.UrlAt(host)),
                AllOf(FailsWith("blocked_private_host"), Text("error", HasSubstr("--allow-private-host"))))
        << host;
  }
  EXPECT_EQ(forbidden.connections(), 0);
}

TEST(EgressTest, AMainPageLedSomewhereForbiddenGivesItsCode) {
  Site site;
  const Site forbidden({.address = "127.0.0.2"});
  const auto led_to = [&](const std::string& url) { return SharedServer().ReadUrl(site.Url("/_/redirect?to=" + url)); };
  EXPECT_THAT(led_to(forbidden.Url()), FailsWith("blocked_private_host"));
  EXPECT_THAT(led_to(absl::StrCat("https://127.0.0.2:", forbidden.port())), FailsWith("blocked_private_host"));
  EXPECT_THAT(SharedServer().ReadUrl(site.Page("<p>a</p><script>location = '" + forbidden.Url() + "'</script>")),
              FailsWith("blocked_private_host"));
  for (const char* url :
       {"file:///etc/passwd", "ftp://127.0.0.2/", "chrome://version", "data:text/html,x", "app://open"}) {
    EXPECT_THAT(led_to(url), FailsWith("blocked_scheme")) << url;
  }
  EXPECT_THAT(led_to(site.UrlAt("user:secret@127.0.0.1", "/cases/gauge.html")), FailsWith("blocked_scheme"));
  EXPECT_EQ(forbidden.connections(), 0);
}

TEST(EgressTest, ChecksWhatANameResolvesToEachTime) {
  Site site;
  const Site forbidden({.address = "127.0.0.2", .port = site.port()});
  std::atomic<int> lookups = 0;
  const NameServer names(
      [&](const std::string& name) { return name == "flip.test" && ++lookups == 1 ? "127.0.0.1" : "127.0.0.2"; });
  EXPECT_THAT(SharedServer().ReadUrl(site.UrlAt("inside.test")), FailsWith("blocked_private_host"));
  site.Add("/", {.body = "<body><script>fetch('/again').catch(() => document.body.append('refused'))</script>",
                 .headers = {{"Connection", "close"}}});
  site.Handle("/again", [](const HttpRequest&) { return HttpReply{.headers = {{"Connection", "close"}}}; });
  EXPECT_THAT(SharedServer().ReadUrl(site.UrlAt("flip.test")), Text("content", "refused"));
  EXPECT_EQ(forbidden.connections(), 0);
}

TEST(EgressTest, AllowedDomainsCoverRedirectsAndWhatAPageLoads) {
  const NameServer names([](const std::string&) { return "127.0.0.1"; });
  const TestServer server(Json{{"browser", {{"allowedDomains", {"*.shop.test"}}}}});
  Site shop;
  const Site other;
  shop.Add("/a.js", {.body = "document.write('from the cdn')", .type = "text/javascript"});
  shop.Add("/", {.body = absl::StrCat("<script src='", shop.UrlAt("cdn.shop.test", "/a.js"), "'></script><img src='",
                                      other.UrlAt("ads.test"), "'>")});
  EXPECT_THAT(server.ReadUrl(shop.UrlAt("shop.test")), Text("content", "from the cdn"));
  EXPECT_THAT(server.ReadUrl(shop.UrlAt("shop.test", "/_/redirect?to=" + other.UrlAt("myshop.test"))),
              FailsWith("blocked_domain"));
  EXPECT_EQ(other.connections(), 0);
  EXPECT_TRUE(Eventually([&] { return server.Logged("blocked").size() == 2; }));
}

TEST(EgressTest, NoExemptionCoversOurOwnPorts) {
  EXPECT_THAT(SharedServer().ReadUrl("http://" + SharedServer().address()),
              AllOf(FailsWith("blocked_private_host"), Text("error", HasSubstr("own ports"))));
}

TEST(EgressTest, CarriesHttpsWebSocketsAndLargeBodies) {
  const TestServer server(Json{{"chromium", ChromiumWith("--ignore-certificate-errors")}});
  const Site secure({.certificate = MakeCertificate()});
  EXPECT_THAT(server.ReadUrl(secure.Url("/cases/gauge.html")), Text("content", "River level 1.8 m"));
  Site site;
  site.Handle("/mirror", [](const HttpRequest& request) { return HttpReply{.body = request.body}; });
  site.Add("/407", {.status = 407, .headers = {{"Proxy-Authenticate", "Basic realm=\"browserd\""}}});
  const std::string url = site.Page(R"(<body><script>(async () => {
      await fetch('/407').catch(() => {});
      const mirrored = await (await fetch('/mirror', {method: 'POST', body: 'x'.repeat(5e6)})).text();
      const socket = new WebSocket(`ws://${location.host}/_/echo`);
      socket.onopen = () => socket.send('echo');
      socket.onmessage = event => document.body.innerHTML = `<p>${mirrored.length} ${event.data}</p>`;
    })()</script>)");
  EXPECT_THAT(server.ReadUrl(url, {{"waitFor", "p"}}), Text("content", "5000000 echo"));
  for (const HttpRequest& request : site.requests()) EXPECT_FALSE(request.headers.contains("proxy-authorization"));
}

TEST(EgressTest, AnotherLocalProgramCannotUseTheProxy) {
  const Site site;
  ASSERT_THAT(SharedServer().ReadUrl(site.Url("/cases/gauge.html")), Succeeds());
  const pid_t chromium = Descendants(SharedServer().process().pid(), "--proxy-server").at(0);
  uint16_t port = 0;
  ASSERT_TRUE(RE2::PartialMatch(Contents(absl::StrCat("/proc/", chromium, "/cmdline")),
                                "--proxy-server=http://127.0.0.1:(\\d+)", &port));
  asio::io_context io;
  tcp::socket socket(io);
  socket.connect({asio::ip::address_v4::loopback(), port});
  for (const char* header : {"", "Proxy-Authorization: Basic c2Vzc2lvbjo=\r\n"}) {
    asio::write(socket, asio::buffer(absl::StrCat("GET ", site.Url("/stolen"), " HTTP/1.1\r\n", header, "\r\n")));
    std::string reply;
    asio::read_until(socket, asio::dynamic_buffer(reply), "\r\n\r\n");
    EXPECT_THAT(reply, ::testing::StartsWith("HTTP/1.1 407"));
  }
  EXPECT_EQ(site.Hits("/stolen"), 0);
}

TEST(EgressTest, AnUpstreamProxyGetsOnlyCheckedAddresses) {
  const NameServer names([](const std::string& name) { return name == "shop.test" ? "127.0.0.1" : "127.0.0.2"; });
  // It answers the CONNECT and then, in place of tunnelling, the request inside.
  Site upstream({.address = "127.0.0.5"});
  upstream.Add("127.0.0.1:8080", {});
  upstream.Add("/", {.body = "by way of upstream"});
  const TestServer server(Json{{"browser", {{"proxy", upstream.UrlAt("ann:p%40ss@127.0.0.5", "")}}}});
  EXPECT_THAT(server.ReadUrl("http://inside.test:8080/"), FailsWith("blocked_private_host"));
  EXPECT_EQ(upstream.connections(), 0);
  EXPECT_THAT(server.ReadUrl("http://shop.test:8080/"), Text("content", "by way of upstream"));
  HttpRequest tunnel = upstream.requests().at(0);
  EXPECT_EQ(tunnel.method, "CONNECT");
  EXPECT_EQ(tunnel.headers["proxy-authorization"], "Basic " + absl::Base64Escape("ann:p@ss"));
}

}  // namespace
}  // namespace browserd::testing
