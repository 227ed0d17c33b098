#pragma once

#include <grpcpp/grpcpp.h>

#include <memory>
#include <string>
#include <vector>

#include "browserd/v1/browser.grpc.pb.h"
#include "policy/proto_json.h"
#include "server/rpc/stream.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"
#include "tests/support/site.h"
#include "tests/support/subprocess.h"
#include "tests/support/test_desktop.h"

namespace browserd::testing {

// Calls a server with a key or token, or with none.
class TestClient {
 public:
  TestClient() = default;
  explicit TestClient(
      const std::string& address, Metadata metadata = {},
      const std::shared_ptr<grpc::ChannelCredentials>& credentials = grpc::InsecureChannelCredentials());

  const std::string& address() const { return address_; }
  v1::Browser::Stub& stub() const { return *stub_; }
  TestClient As(const std::string& key) const;
  // Gives a context this client's metadata.
  void Introduce(grpc::ClientContext& context) const;

  // The reply as the CLI prints it, or {code, error, ...}.
  Json Read(const Json& request, grpc::ClientContext* context = nullptr) const;
  Json ReadUrl(const std::string& url, Json options = Json::object()) const;
  // The same for any method, such as "Management/ListSessions". A stream's responses come as a list.
  Json Ask(const std::string& method, const Json& request = Json::object()) const;

 private:
  std::string address_;
  Metadata metadata_;
  std::shared_ptr<grpc::Channel> channel_;
  std::shared_ptr<v1::Browser::Stub> stub_;
};

// `browserd serve` on a free port. Unless the configuration says otherwise, pages may reach 127.0.0.1 and localhost,
// and SIGTERM gives no grace.
class TestServer : public TestClient {
 public:
  explicit TestServer(Json config = Json::object(), std::vector<std::string> environment = {});
  // Expects a clean stop, which is also where a sanitizer reports.
  ~TestServer();

  const std::string& http_address() const { return http_address_; }
  const std::string& config_path() const { return config_path_; }
  Subprocess& process() { return process_; }

  // The log lines of one event so far.
  std::vector<Json> Logged(std::string_view event) const;

 private:
  std::string config_path_;
  Subprocess process_;
  std::string http_address_;
  // When the suites run on the desktop.
  std::unique_ptr<TestDesktop> desktop_;
};

// One default server for all the tests of a program that do not need their own.
TestServer& SharedServer();

// A `chromium` setting that runs the usual one with more flags.
std::string ChromiumWith(std::string_view flags);

template <typename Message>
Message Parse(const Json& json) {
  Message message;
  const absl::Status parsed = FromJson(json, message);
  EXPECT_TRUE(parsed.ok()) << parsed;
  return message;
}

Json ReplyJson(const grpc::Status& status, const google::protobuf::Message& reply);

}  // namespace browserd::testing
