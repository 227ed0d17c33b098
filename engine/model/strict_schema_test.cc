#include "engine/model/strict_schema.h"

#include "tests/support/matchers.h"

namespace browserd {
namespace {

TEST(StrictSchemaTest, FollowsEachApisRules) {
  struct Case {
    std::string_view property;
    bool openai, anthropic;
  };
  constexpr Case kCases[] = {
      {R"({"type":["string","null"],"description":"d"})", true, true},
      {R"({"anyOf":[{"$ref":"#/$defs/A"},{"type":"null"}]})", true, true},
      {R"({"type":"integer","minimum":1})", true, false},
      {R"({"type":"array","items":{"$ref":"#"}})", true, false},
      {R"({"type":"array","items":{"type":"null"},"minItems":2})", true, false},
      {R"({"type":"object","properties":{"b":{"type":"null"}},"additionalProperties":false})", false, true},
      {R"({"type":"object"})", false, false},
      {R"({"type":"array"})", false, false},
      {R"({"oneOf":[{"type":"null"}]})", false, false},
      {R"({"type":"string","pattern":"^(?!a)b"})", false, false},
      {R"({"$ref":"#/$defs/A","maxLength":1})", false, false},
      {"{}", false, false},
  };
  Json schema =
      R"({"type":"object","required":["a"],"additionalProperties":false,"$defs":{"A":{"type":"string"}}})"_json;
  for (const Case& c : kCases) {
    schema["properties"]["a"] = Json::parse(c.property);
    EXPECT_EQ(FitsOpenAiStrict(schema), c.openai) << c.property;
    EXPECT_EQ(FitsAnthropicStrict(schema), c.anthropic) << c.property;
  }
}

TEST(StrictSchemaTest, CountsOptionalAndUnionPropertiesForAnthropic) {
  const auto fits = [](int count, const Json& type, bool required) {
    Json schema = R"({"type":"object","required":[],"additionalProperties":false})"_json;
    for (int i = 0; i < count; ++i) {
      schema["properties"][std::to_string(i)] = {{"type", type}};
      if (required) schema["required"].push_back(std::to_string(i));
    }
    return FitsAnthropicStrict(schema);
  };
  EXPECT_TRUE(fits(24, "string", false));
  EXPECT_FALSE(fits(25, "string", false));
  EXPECT_TRUE(fits(16, Json::array({"string", "null"}), true));
  EXPECT_FALSE(fits(17, Json::array({"string", "null"}), true));
}

TEST(StrictSchemaTest, WritesPropertiesInTheOrderOfRequired) {
  constexpr std::string_view kText = R"({"properties":{"why":{},"do":[1,"a"],"also":true},"required":["why","do"]})";
  EXPECT_EQ(DumpInRequiredOrder(Json::parse(kText)), kText);
}

}  // namespace
}  // namespace browserd
