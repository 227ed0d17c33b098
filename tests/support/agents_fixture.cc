#include "tests/support/agents_fixture.h"

#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <filesystem>

#include "tests/support/files.h"

namespace browserd::testing {

Json TwoAgents(const Json& red) {
  const auto agent = [](const std::string& name) {
    return Json{{"name", name}, {"apiKeyFile", WriteScratch(name, name + "-key\n")}, {"browser", true}};
  };
  Json config = {{"agents", {agent("red"), agent("blue")}},
                 {"operatorKeyFile", WriteScratch("operator", "operator-key")}};
  config["agents"][0].merge_patch(red);
  return config;
}

std::string TokenFor(const TestClient& client, const std::string& user, Json options) {
  options["user"] = user;
  return client.Ask("Management/CreateToken", options).at("token");
}

void Rewrite(const std::string& path, std::string_view bytes) {
  std::filesystem::rename(WriteScratch("next", bytes), path);
}

std::string HttpGet(const TestServer& server, const std::string& path,
                    const std::map<std::string, std::string>& headers) {
  namespace asio = boost::asio;
  asio::io_context io;
  asio::ip::tcp::socket socket(io);
  const std::string& address = server.http_address();
  socket.connect(
      {asio::ip::address_v4::loopback(), static_cast<uint16_t>(std::stoi(address.substr(address.rfind(':') + 1)))});
  std::map<std::string, std::string> all = headers;
  all.insert({{"host", address}, {"connection", "close"}});
  asio::write(socket, asio::buffer(absl::StrCat("GET ", path, " HTTP/1.1\r\n",
                                                absl::StrJoin(all, "\r\n", absl::PairFormatter(": ")), "\r\n\r\n")));
  std::string reply;
  boost::system::error_code ended;
  asio::read(socket, asio::dynamic_buffer(reply), ended);
  return reply.substr(9, 4) + reply.substr(reply.find("\r\n\r\n") + 4);
}

}  // namespace browserd::testing
