#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "tests/support/fake_model.h"
#include "tests/support/name_server.h"
#include "tests/support/test_stream.h"

namespace browserd::testing {

// A server with a scripted model, and a site at which every *.test name arrives.
class RunTest : public ::testing::Test {
 protected:
  // Starts the server. Without this, the first run starts one with the defaults.
  void Serve(std::string_view api = "openai-chat", const Json& config = Json::object());

  // Each item is one reply: an action or a list of them, or else a whole reply with "candidates", "steps" or "output".
  // A string such as "@button Go" stands for the ref of that element in the prompt. The last reply is given again for
  // ever.
  void Script(const Json& replies);

  Json Execute(Json request, grpc::ClientContext* context = nullptr);

  // A run from a new page with this HTML.
  Json RunOn(const std::string& html, Json request = Json::object());

  std::string LastPrompt() const { return model.prompts().back().text; }

  const NameServer names{[](const std::string&) { return "127.0.0.1"; }};
  Site site;
  FakeModel model;
  std::unique_ptr<TestServer> server;
};

}  // namespace browserd::testing
