#include "tests/support/test_stream.h"

#include "engine/commands/file_chunks.h"
#include "tests/support/test_engine.h"

namespace browserd::testing {

TestStream::TestStream(const TestClient& server, Json envelope) : envelope_(std::move(envelope)) {
  if (!TestUser().empty()) envelope_.emplace("user", TestUser());
  server.Introduce(context);
  stream_ = server.stub().Command(&context);
}

TestStream::~TestStream() {
  context.TryCancel();
  while (!Read().is_null()) continue;
  std::ignore = stream_->Finish();
}

void TestStream::Write(Json request) {
  for (const auto& item : envelope_.items()) request.emplace(item.key(), item.value());
  stream_->Write(Parse<v1::CommandRequest>(request));
}

Json TestStream::Read() {
  file.clear();
  chunks = 0;
  for (v1::CommandResponse reply; stream_->Read(&reply);) {
    TakeFileData(reply, file);
    ++chunks;
    if (!reply.more() || reply.has_screencast()) return ToJson(reply);
  }
  return nullptr;
}

Json TestStream::Try(const std::string& command, Json arguments, Json envelope) {
  envelope[command] = std::move(arguments);
  Write(std::move(envelope));
  return Read();
}

Json TestStream::Do(const std::string& command, Json arguments) {
  const Json reply = Try(command, arguments);
  EXPECT_THAT(reply, Succeeds()) << command << " " << DumpJson(arguments).substr(0, 300);
  return At(reply, command);
}

Json TestStream::Eval(const std::string& script) { return At(Do("evaluate", {{"script", script}}), "result"); }

std::string TestStream::TextOf(const std::string& selector) {
  return StringAt(Do("get", On(selector, {{"what", "text"}})), "text");
}

Json On(const std::string& selector, Json more) {
  more["selector"] = selector;
  return more;
}

std::string RefOf(const Json& snapshot, std::string_view role, std::string_view name) {
  for (const auto& ref : At(snapshot, "refs").items()) {
    if (StringAt(ref.value(), "role") == role && StringAt(ref.value(), "name") == name) return ref.key();
  }
  return "";
}

void SessionTest::Open(const std::string& html) {
  constexpr std::string_view kLogger =
      "<script>function log(text) { const root = document.documentElement;"
      "root.dataset.log = [root.dataset.log, text].filter(part => part !== undefined).join(' ') }</script>";
  Do("navigate", {{"url", site.Page(absl::StrCat(kLogger, html))}});
}

std::string SessionTest::Log() {
  return StringAt(Do("get", On(":root", {{"what", "attr"}, {"attr", "data-log"}})), "value");
}

}  // namespace browserd::testing
