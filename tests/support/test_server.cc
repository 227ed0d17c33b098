#include "tests/support/test_server.h"

#include <absl/log/check.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <csignal>

#include "server/rpc/blocking.h"
#include "server/rpc/status.h"
#include "tests/support/test_engine.h"

namespace browserd::testing {
namespace {

std::string WriteConfig(Json config) {
  UseTestEngine(config);
  config.emplace("listen", "127.0.0.1:0");
  config.emplace("httpListen", "127.0.0.1:0");
  config.emplace("dataDir", ScratchPath("data"));
  config.emplace("allowPrivateHosts", Json::array({"127.0.0.1", "localhost"}));
  config.emplace("shutdownGraceSeconds", 0);
  return WriteScratch("config.json", config.dump());
}

std::unique_ptr<TestServer> shared_server;

class StopSharedServer : public ::testing::Environment {
  void TearDown() override { shared_server.reset(); }
};
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): GoogleTest's way to register one.
const auto* const kStopSharedServer = ::testing::AddGlobalTestEnvironment(new StopSharedServer);

}  // namespace

TestServer::TestServer(Json config, std::vector<std::string> environment)
    : config_path_(WriteConfig(std::move(config))),
      process_({kBrowserd, "serve", "--config", config_path_}, std::move(environment)) {
  Eventually([&] { return !process_.running() || !Logged("server.listening").empty(); });
  CHECK(process_.running()) << process_.err();
  const Json listening = Logged("server.listening").at(0);
  static_cast<TestClient&>(*this) = TestClient(StringAt(listening, "address"));
  http_address_ = StringAt(listening, "httpAddress");
  if (!TestUser().empty()) desktop_ = std::make_unique<TestDesktop>(address(), DesktopToken(*this, TestUser()));
}

TestServer::~TestServer() {
  // A suite must not pass for having run somewhere else.
  if (desktop_) EXPECT_EQ(Json(Logged("fallback")), Json::array());
  desktop_.reset();
  const bool killed = !process_.running() && process_.Wait() == 128 + SIGKILL;
  if (killed) return;
  process_.Signal(SIGTERM);
  if (!Eventually([&] { return !process_.running(); })) process_.Signal(SIGKILL);
  const int status = process_.Wait();
  const std::string log = process_.err();
  EXPECT_EQ(status, 0) << log.substr(log.size() - std::min<size_t>(log.size(), 8000));
}

Json ReplyJson(const grpc::Status& status, const google::protobuf::Message& reply) {
  if (status.ok()) return ToJson(reply);
  Json failure = FailureJson(FromRpcStatus(status));
  failure["grpc"] = status.error_code();
  return failure;
}

TestClient::TestClient(const std::string& address, Metadata metadata,
                       const std::shared_ptr<grpc::ChannelCredentials>& credentials)
    : address_(address),
      metadata_(std::move(metadata)),
      channel_(grpc::CreateChannel(address, credentials)),
      stub_(v1::Browser::NewStub(channel_)) {}

TestClient TestClient::As(const std::string& key) const {
  TestClient other = *this;
  other.metadata_["authorization"] = "Bearer " + key;
  return other;
}

void TestClient::Introduce(grpc::ClientContext& context) const {
  for (const auto& [name, value] : metadata_) context.AddMetadata(name, value);
}

Json TestClient::Ask(const std::string& method, const Json& request) const {
  const auto* described = google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(
      "browserd.v1." + absl::StrReplaceAll(method, {{"/", "."}}));
  CHECK(described != nullptr) << method;
  auto* const factory = google::protobuf::MessageFactory::generated_factory();
  const std::unique_ptr<google::protobuf::Message> message(factory->GetPrototype(described->input_type())->New());
  const std::unique_ptr<google::protobuf::Message> response(factory->GetPrototype(described->output_type())->New());
  CHECK_OK(FromJson(request, *message));
  grpc::ClientContext context;
  Introduce(context);
  Json responses = Json::array();
  const absl::Status status =
      CallAndWait(*channel_, context, method, *message, *response, [&] { responses.push_back(ToJson(*response)); });
  if (!status.ok()) return ReplyJson(ToRpcStatus(status), *response);
  return described->server_streaming() ? responses : responses.at(0);
}

Json TestClient::Read(const Json& request, grpc::ClientContext* context) const {
  grpc::ClientContext own_context;
  Introduce(context != nullptr ? *context : own_context);
  v1::ReadResponse response;
  const grpc::Status status =
      stub_->Read(context != nullptr ? context : &own_context, Parse<v1::ReadRequest>(request), &response);
  return ReplyJson(status, response);
}

Json TestClient::ReadUrl(const std::string& url, Json options) const {
  options["url"] = url;
  if (!TestUser().empty()) options.emplace("user", TestUser());
  return Read(options);
}

std::vector<Json> TestServer::Logged(std::string_view event) const {
  std::vector<Json> rows;
  const std::string log = process_.err();
  for (const std::string_view line : absl::StrSplit(log, '\n')) {
    if (!line.contains(event)) continue;
    if (Json row = Json::parse(line, nullptr, false); StringAt(row, "event") == event) rows.push_back(std::move(row));
  }
  return rows;
}

TestServer& SharedServer() {
  if (!shared_server) shared_server = std::make_unique<TestServer>();
  return *shared_server;
}

std::string ChromiumWith(std::string_view flags) {
  return WriteScratch("chromium", absl::StrCat("#!/bin/sh\nexec chromium-headless-shell \"$@\" ", flags, "\n"));
}

}  // namespace browserd::testing
