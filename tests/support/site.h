#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace browserd::testing {

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  // By lower-case name.
  std::map<std::string, std::string> headers;
  std::string body;
  bool resumed_tls = false;
};

struct HttpReply {
  std::string body;
  int status = 200;
  std::string type = "text/html; charset=utf-8";
  std::vector<std::pair<std::string, std::string>> headers;
  int delay_ms = 0;
};

// A web server for tests. Besides what is added to it, it serves tests/pages and:
//   ?status=404, ?delay=400, ?attachment=1   change how any page is sent
//   /_/redirect?to=URL                       302
//   /_/hang                                  headers of an event stream, and no end
//   /_/silent                                no answer at all
//   /_/echo                                  a WebSocket that echoes
class Site {
 public:
  struct Options {
    std::string address = "127.0.0.1";
    uint16_t port = 0;
    // A PEM file with a key and its certificate, for HTTPS.
    std::string certificate;
    // The folder that files come from.
    std::string folder = "tests/pages";
  };

  Site();
  explicit Site(Options options);
  ~Site();

  uint16_t port() const;
  std::string Url(std::string_view path = "/") const;
  std::string UrlAt(std::string_view host, std::string_view path = "/") const;

  // Each gives the URL of what it adds.
  std::string Add(const std::string& path, HttpReply reply);
  std::string Handle(const std::string& path, std::function<HttpReply(const HttpRequest&)> handler);
  std::string Page(std::string html);

  std::vector<HttpRequest> requests() const;
  int Hits(std::string_view path) const;
  int connections() const;
  int open_connections() const;

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace browserd::testing
