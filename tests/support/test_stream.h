#pragma once

#include <memory>
#include <string>

#include "tests/support/test_server.h"

namespace browserd::testing {

// A Command stream as a default gRPC client has it, with its 4 MB limit.
class TestStream {
 public:
  // `envelope` goes into every request.
  explicit TestStream(const TestClient& server, Json envelope = Json::object());
  ~TestStream();

  void Write(Json request);
  void WriteMessage(const v1::CommandRequest& request) { stream_->Write(request); }

  // The next whole reply, with a file's chunks joined into `file`. Null once the stream has ended.
  Json Read();

  // Sends a command, and gives its reply.
  Json Try(const std::string& command, Json arguments = Json::object(), Json envelope = Json::object());

  // The same, but expects success and gives only the command's result.
  Json Do(const std::string& command, Json arguments = Json::object());

  // A script's value.
  Json Eval(const std::string& script);
  std::string TextOf(const std::string& selector);

  grpc::ClientContext context;
  std::string file;
  int chunks = 0;

 private:
  Json envelope_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::CommandRequest, v1::CommandResponse>> stream_;
};

// Arguments with a selector.
Json On(const std::string& selector, Json more = Json::object());

// The ref of the element with this role and name in a snapshot's result; empty if there is none.
std::string RefOf(const Json& snapshot, std::string_view role, std::string_view name);

// One session on the shared server, and a site for it to open.
class SessionTest : public ::testing::Test {
 protected:
  // Pages get `log(text)`, which adds to what Log() gives.
  void Open(const std::string& html);
  std::string Log();

  Json Do(const std::string& command, Json arguments = Json::object()) {
    return stream.Do(command, std::move(arguments));
  }
  Json Try(const std::string& command, Json arguments = Json::object()) {
    return stream.Try(command, std::move(arguments));
  }

  // For a command that is expected to wait in vain.
  Json TryBriefly(const std::string& command, Json arguments) {
    return stream.Try(command, std::move(arguments), {{"timeoutMs", 1200}});
  }

  Site site;
  TestStream stream{SharedServer()};
};

}  // namespace browserd::testing
