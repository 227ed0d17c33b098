// Pages that each stand for a kind of fault that browser tools are known for. tests/pages/cases/cases.json lists the
// steps for each and what they must give.
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

class CasesTest : public ::testing::TestWithParam<Json> {
 protected:
  Json ArgumentsOf(Json step) {
    const std::string command = StringAt(step, "command");
    for (const char* key : {"command", "expect"}) step.erase(key);
    const auto take = [&](const char* key) {
      const Json value = step[key];
      step.erase(key);
      return value;
    };
    if (step.contains("ref_of")) {
      const Json wanted = take("ref_of");
      step["selector"] = RefOf(snapshot, StringAt(wanted, "role"), StringAt(wanted, "name"));
    }
    if (command == "select") step.update({{"value", take("text")}});
    if (command == "drag") return {{"source", step["selector"]}, {"target", step["to"]}};
    if (command == "scroll") step.update({{"direction", "down"}, {"px", take("dy")}});
    if (step.contains("index")) step.update({{"target", absl::StrCat("t", AsInt(take("index")) + 1)}});
    return step;
  }

  // The reply, and the text that the step's expectations are about.
  std::pair<Json, std::string> Run(const Json& step) {
    const std::string& command = StringAt(step, "command");
    const std::string url = site.Url("/" + StringAt(step.contains("page") ? step : GetParam(), "page"));
    if (command == "read") {
      const Json page = SharedServer().ReadUrl(url, Pick(step, {"format", "waitFor", "selector"}));
      std::string content = StringAt(page, "content");
      if (StringAt(step, "format") == "markdown") RE2::GlobalReplace(&content, " +", " ");
      return {page, content};
    }
    if (!std::exchange(opened, true)) stream.Do("navigate", {{"url", url}});
    const Json reply =
        stream.Try(command, ArgumentsOf(step), {{"timeoutMs", FlagAt(step, "expect", "error") ? 1500 : 20'000}});
    const Json& result = At(reply, command);
    if (command == "snapshot") snapshot = result;
    const auto url_of = [](std::string* out, const Json& tab) { out->append(StringAt(tab, "url")); };
    if (command == "tab") return {reply, absl::StrJoin(At(result, "tabs"), "\n", url_of)};
    return {reply, StringAt(result, command == "get" ? StringAt(step, "what") : "snapshot")};
  }

  Site site{{.folder = "tests/pages/cases"}};
  TestStream stream{SharedServer()};
  bool opened = false;
  Json snapshot;
};

TEST_P(CasesTest, GivesTheRightResults) {
  SCOPED_TRACE(StringAt(GetParam(), "why"));
  for (const Json& step : At(GetParam(), "steps")) {
    SCOPED_TRACE(step.dump());
    const auto [reply, text] = Run(step);
    const Json& expect = At(step, "expect");
    ASSERT_EQ(reply.contains("code"), FlagAt(expect, "error")) << reply;
    if (expect.contains("equals")) EXPECT_EQ(absl::StripAsciiWhitespace(text), StringAt(expect, "equals"));
    // Iterating over one string gives that string.
    for (const Json& part : At(expect, "contains")) EXPECT_THAT(text, HasSubstr(AsString(part)));
    for (const Json& part : At(expect, "not_contains")) EXPECT_THAT(text, Not(HasSubstr(AsString(part))));
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, CasesTest, ::testing::ValuesIn(Json::parse(Contents("tests/pages/cases/cases.json")).get<std::vector<Json>>()),
    [](const auto& info) { return absl::StrReplaceAll(StringAt(info.param, "name"), {{"-", "_"}}); });

}  // namespace
}  // namespace browserd::testing
