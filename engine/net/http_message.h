#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace browserd {

struct HttpRequest {
  std::string method = "GET";
  // http(s), without credentials.
  std::string url;
  // Host and Content-Length are set by the client.
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  size_t max_response_bytes = size_t{8} << 20U;
};

struct HttpResponse {
  int status = 0;
  // By lower-case name.
  std::map<std::string, std::string> headers;
  std::string body;

  // Empty if there is none.
  std::string Header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

}  // namespace browserd
