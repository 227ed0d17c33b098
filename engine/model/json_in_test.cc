#include "engine/model/json_in.h"

#include "tests/support/matchers.h"

namespace browserd {
namespace {

TEST(JsonInTest, FindsTheAnswerWhateverSurroundsIt) {
  const std::string answer = R"({"a":"} \" </think> ```"})";
  for (const std::string& text : {
           answer,
           "```json\n" + answer + "\n```",
           R"(<think>maybe {"a":"a much longer draft than the answer is"} or {"</think>)" + answer,
           R"(maybe {"a":"a much longer draft than the answer is"}</think>)" + answer,
           "Use {braces} like {}: " + answer + R"( and not {"b":1}.)",
       }) {
    EXPECT_EQ(JsonIn(text).value_or(Json()), Json::parse(answer)) << text;
  }
}

TEST(JsonInTest, NeverTakesAPartOrADraftForTheAnswer) {
  for (const char* text :
       {"", "I cannot.", R"({"actions":[{"click":1},{"cl)", R"({"a":{"b":1},})", R"(<think>{"a":1})"}) {
    EXPECT_THAT(JsonIn(text), testing::HasCode("invalid_argument")) << text;
  }
}

}  // namespace
}  // namespace browserd
