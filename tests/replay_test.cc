// Repeating a known task without its model.
#include "tests/support/run_fixture.h"

namespace browserd::testing {
namespace {

class ReplayTest : public RunTest {
 protected:
  ReplayTest() {
    site.Handle("/stock", [this](HttpRequest request) {
      return HttpReply{.body = absl::StrCat(++visits, " ", request.query["item"], " for ", request.query["key"].size(),
                                            request.query["all"])};
    });
    site.Add("/", {.body = "<nav><a href=/search>Search</a></nav>"});
    SetForm("Go");
  }
  void SetForm(const std::string& button) {
    site.Add(
        "/search",
        {.body = "<form action=/stock><input name=item aria-label=Item><input name=key type=password aria-label=Key>"
                 "<label><input name=all type=checkbox>All</label><button>" +
                 button + "</button></form>"});
  }
  void Learn() {
    Script(R"([{"click": {"selector": "@link Search"}}, [{"fill": {"selector": "@textbox Item", "text": "pears"}},
        {"fill": {"selector": "@textbox Key", "text": "%key%"}}, {"check": {"selector": "@checkbox All"}}, {"click": {"selector": "@button Go"}}],
        {"finish": {"answer": "a"}}])"_json);
    ASSERT_THAT(Execute(task), Has(R"({"status": "completed", "steps": 6, "usage": {"modelCalls": 3}})"));
    Script(R"([{"finish": {"answer": "b"}}])"_json);
  }

  std::atomic<int> visits = 0;
  Json task = {{"task", "Count all pears, with %key%"}, {"startUrl", site.Url()}, {"variables", {{"key", "hunter2"}}}};
};

TEST_F(ReplayTest, AKnownTaskTakesOneModelCallAndReadsTheLivePage) {
  Learn();
  task["variables"]["key"] = "a longer one";
  EXPECT_THAT(Execute(task), Has(R"({"status": "completed", "answer": "b", "usage": {"modelCalls": 1},
      "history": [{"replayed": true}, {}, {}, {}, {"replayed": true, "ok": true}, {"replayed": null}]})"));
  EXPECT_THAT(LastPrompt(), HasSubstr("\"2 pears for 12on\""));
  for (const Json& change : {Json{{"user", "other"}}, Json{{"noReplay", true}}, Json{{"task", "Count the plums"}}}) {
    Json changed = task;
    changed.update(change);
    EXPECT_THAT(Execute(changed), Has(R"({"steps": 1})")) << change;
  }
}

TEST_F(ReplayTest, OutlastsARestartForItsOwnUserOnly) {
  const Json folder = {{"dataDir", ScratchPath("data")}};
  Serve("openai-chat", folder);
  Learn();
  server.reset();
  Serve("openai-chat", folder);
  EXPECT_THAT(Execute(task), Has(R"({"status": "completed", "steps": 6, "usage": {"modelCalls": 1}})"));
  task["user"] = "other";
  EXPECT_THAT(Execute(task), Has(R"({"steps": 1})"));
}

TEST_F(ReplayTest, HandsOverToTheModelAtTheFirstMismatch) {
  Learn();
  SetForm("Delete");
  EXPECT_THAT(Execute(task), Has(R"({"history": [{}, {}, {}, {"replayed": true}, {"action": "finish"}]})"));
  EXPECT_EQ(visits, 1);
}

TEST_F(ReplayTest, KeepsToTheRulesOfTheRunThatReplays) {
  Learn();
  TestStream(*server, {{"sessionKey", "strict"}}).Do("session_open", {{"confirmActions", {"submit"}}});
  task["sessionKey"] = "strict";
  EXPECT_THAT(Execute(task), Has(R"({"stopReason": "confirmation_required", "usage": {"modelCalls": 0}})"));
  task["maxSteps"] = 2;
  EXPECT_THAT(Execute(task), Has(R"({"stopReason": "max_steps", "steps": 2})"));
  EXPECT_EQ(visits, 1);
}

TEST_F(ReplayTest, RepeatsNeitherAChoiceFromAChangedListNorTextThatWasReadFromThePage) {
  const auto offer = [&](int price) {
    site.Add("/", {.body = absl::StrCat("<ul><li><a href=#a>Ash</a> 5<li><a href=#b>Oak</a> ", price,
                                        "</ul><input aria-label=Code>")});
  };
  for (const Json& action :
       R"([{"click": {"selector": "@link Ash"}}, {"fill": {"selector": "@textbox Code", "text": "9"}}])"_json) {
    offer(9);
    Script({action, {{"finish", {{"answer", "a"}}}}});
    EXPECT_THAT(Execute(task), Has(R"({"steps": 2})"));
    offer(1);
    EXPECT_THAT(Execute(task), Has(R"({"steps": 1})"));
  }
}

}  // namespace
}  // namespace browserd::testing
