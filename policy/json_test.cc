#include "policy/json.h"

#include "tests/support/matchers.h"

namespace browserd::testing {
namespace {

TEST(JsonTest, RepairsOnlyLoneSurrogates) {
  EXPECT_EQ(ParseJson(R"(["\ud83c", "\udf50\ud83c\udf50\uD83C!", "\\ud83c"])").value_or(Json()),
            (Json{"\uFFFD", "\uFFFD🍐\uFFFD!", "\\ud83c"}));
}

TEST(JsonTest, RefusesDeepNestingWithoutOverflowing) {
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(ParseShallowJson(nested(100)).ok());
  EXPECT_THAT(ParseShallowJson(nested(101)), HasCode("invalid_argument"));
  EXPECT_THAT(ParseShallowJson(nested(500'000)), HasCode("invalid_argument"));
}

TEST(JsonTest, AnErrorDoesNotQuoteTheInput) {
  EXPECT_THAT(ParseJson(R"({"password": "hunter2)").status().message(),
              AllOf(HasSubstr("line 1"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace browserd::testing
