#include "policy/json_schema.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "tests/support/matchers.h"

namespace browserd {
namespace {

using ::testing::ElementsAre;
using testing::HasCode;
using testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> Violations(const Json& schema, const Json& value) {
  const absl::StatusOr<JsonSchema> compiled = JsonSchema::Compile(schema);
  EXPECT_TRUE(compiled.ok()) << compiled.status();
  return compiled.ok() ? compiled->Violations(value) : std::vector<std::string>();
}

TEST(JsonSchemaTest, ChecksEachKeyword) {
  struct Case {
    std::string_view schema, good, bad, says;
  };
  constexpr Case kCases[] = {
      {R"({"type":"integer"})", "2.0", "2.5", "$: must be of type integer"},
      {R"({"type":["number","null"]})", "null", R"("1")", "number or null"},
      {R"({"const":{"a":[1]}})", R"({"a":[1.0]})", R"({"a":[2]})", "must be {"},
      {R"({"enum":["a",1]})", "1", "true", R"(one of ["a",1])"},
      {R"({"minimum":1,"exclusiveMaximum":3})", "1", "3", "less than 3"},
      {R"({"multipleOf":0.01})", "19.99", "19.995", "multiple"},
      {R"({"multipleOf":2})", R"("3")", "2.5", "multiple"},
      {R"({"maxLength":2})", R"("é😀")", R"("a\u0000b")", "at most 2"},
      {R"({"pattern":"^\\u00e9\\s\\d+$"})", R"("é\u00a012")", R"("é 12\n")", "must match"},
      {R"({"format":"date"})", R"("2024-02-29")", R"("2023-02-29")", "date"},
      {R"({"format":"date-time"})", R"("2024-02-09T10:00:00.5+01:00")", R"("2024-02-09")", "date-time"},
      {R"({"format":"duration"})", R"("P1DT2.5S")", R"("PT")", "duration"},
      {R"({"format":"email"})", R"("a.b@shop.example")", R"("a@")", "email"},
      {R"({"format":"uri"})", R"("https://shop.example/?a=1")", R"("/cart")", "uri"},
      {R"({"format":"ipv4"})", "{}", R"("1.2.3")", "ipv4"},
      {R"({"format":"starts_with","pattern":"^a.*"})", R"("ab")", R"("b")", "must match"},
      {R"({"pattern":"^(?!\\.)(?!.*\\.\\.)([A-Za-z0-9_'+\\-\\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\\-]*\\.)+[A-Za-z]{2,}$"})",
       R"("a.b@shop.example")", R"("a..b@shop.example")", "must match"},
      {R"({"pattern":"^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$"})", R"("-1.5")", R"("-.")", "must match"},
      {R"({"items":{"properties":{"n":{"type":"number"}}}})", R"([{"n":1}])", R"([{},{"n":"1"}])", "$[1].n: must be"},
      {R"({"prefixItems":[{"type":"string"}],"items":false})", R"(["a"])", R"(["a",1])", "$[1]: is not allowed"},
      {R"({"prefixItems":[{"type":"string"},true]})", R"(["a"])", "[1,2,3]", "$[0]: must be"},
      {R"({"items":[true],"additionalItems":{"type":"null"}})", "[1,null]", "[1,2]", "$[1]"},
      {R"({"uniqueItems":true,"minItems":1})", "[1,2]", "[1,1.0]", "twice"},
      {R"({"contains":{"const":1}})", "[2,1]", "[]", "contains"},
      {R"({"required":["a"]})", "[]", "{}", "'a'"},
      {R"({"properties":{"a":true},"additionalProperties":false})", R"({"a":1})", R"({"b":1})", "$.b: is not allowed"},
      {R"({"patternProperties":{"^n":{"type":"number"}},"additionalProperties":false})", R"({"n1":1})", R"({"n1":""})",
       "$.n1"},
      {R"({"propertyNames":{"enum":["1"]}})", R"({"1":1})", R"({"b":1})", "name"},
      {R"({"dependentRequired":{"a":["b"]}})", R"({"b":1})", R"({"a":1})", "'b'"},
      {R"({"dependentSchemas":{"a":{"maxProperties":1}}})", R"({"a":1})", R"({"a":1,"b":1})", "no more than 1"},
      {R"({"if":{"type":"string"},"then":{"minLength":1},"else":{"const":0}})", "0", R"("")", "at least 1"},
      {R"({"not":{"type":"null"}})", "1", "null", "not"},
      {R"({"oneOf":[{"type":"number"},{"type":"integer"}]})", "1.5", "1", "several"},
      {R"({"anyOf":[{"type":"string"},{"type":"null"}]})", "null", "1", "string, or must be of type null"},
      {R"({"$ref":"#/$defs/a%20b","maximum":5,"$defs":{"a b":{"minimum":1}}})", "3", "6", "at most 5"},
      {R"({"type":"array","items":{"$ref":"#"}})", "[[[]]]", "[[[1]]]", "$[0][0][0]"},
      {R"({"properties":{"$ref":{"const":{"$ref":"x"}}},"x-note":1})", R"({"$ref":{"$ref":"x"}})", R"({"$ref":1})",
       "$.$ref"},
  };
  for (const Case& c : kCases) {
    SCOPED_TRACE(c.schema);
    const Json schema = Json::parse(c.schema);
    EXPECT_THAT(Violations(schema, Json::parse(c.good)), IsEmpty());
    EXPECT_THAT(absl::StrJoin(Violations(schema, Json::parse(c.bad)), "\n"), HasSubstr(c.says));
    const Json outer = EmbedSchema(R"({"$defs":{"s1":false}})"_json, "/properties/out"_json_pointer, schema);
    EXPECT_THAT(Violations(outer, {{"out", Json::parse(c.good)}}), IsEmpty());
    EXPECT_FALSE(Violations(outer, {{"out", Json::parse(c.bad)}}).empty());
  }
}

TEST(JsonSchemaTest, RefusesWhatItCannotCheckByName) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {R"({"properties":{"a":{"unevaluatedProperties":false}}})",
       "#/properties/a: the keyword \"unevaluatedProperties\""},
      {R"({"requierd":["a"]})", "requierd"},
      {R"({"items":{"$id":"other"}})", "$id"},
      {R"({"format":"postcode"})", "postcode"},
      {R"({"pattern":"(a)\\1"})", "pattern"},
      {R"({"pattern":"^(?!a)b|c"})", "pattern"},
      {R"({"$ref":"https://schemas.example/a.json"})", "$ref"},
      {R"({"$ref":"#/$defs/missing"})", "$ref"},
      {R"({"$ref":"#"})", "cycle"},
      {R"({"items":{"$ref":"#/$defs/a"},"$defs":{"a":{"anyOf":[true,{"not":{"$ref":"#/$defs/a"}}]}}})", "cycle"},
      {R"({"type":"text"})", "type"},
      {R"({"minItems":-1})", "minItems"},
      {R"({"properties":{"a":"string"}})", "must be an object"},
      {"[]", "must be an object"},
  };
  for (const auto& [schema, says] : kCases) {
    const absl::Status status = JsonSchema::Compile(Json::parse(schema)).status();
    EXPECT_THAT(status, HasCode("invalid_argument")) << schema;
    EXPECT_THAT(status.message(), HasSubstr(says));
  }
}

TEST(JsonSchemaTest, RefusesSchemasPastTheLimits) {
  Json doubling = {{"$ref", "#/$defs/0"}, {"$defs", {{"40", true}}}};
  Json deep = true;
  for (int i = 0; i < 40; ++i) {
    const Json next = {{"items", {{"$ref", absl::StrCat("#/$defs/", i + 1)}}}};
    doubling["$defs"][absl::StrCat(i)] = {{"allOf", {next, next}}};
    deep = {{"properties", {{"a", deep}}}};
  }
  EXPECT_THAT(JsonSchema::Compile(doubling).status().message(), HasSubstr("multiply"));
  EXPECT_THAT(JsonSchema::Compile(deep).status().message(), HasSubstr("nested"));
}

TEST(JsonSchemaTest, BoundsTheWorkAndTheReport) {
  EXPECT_EQ(Violations({{"pattern", "^(a+)+$"}}, std::string(100'000, 'a') + "b").size(), 1);
  EXPECT_EQ(Violations(R"({"items":{"type":"string"}})"_json, std::vector(1000, 1)).size(), 10);
  const Json deep = Json::parse(std::string(60, '[') + std::string(60, ']'));
  EXPECT_THAT(Violations(R"({"allOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]})"_json, deep),
              ElementsAre(HasSubstr("too large or deep")));
}

TEST(JsonSchemaTest, ReportsOnlyTheChosenBranchOfARecursiveUnion) {
  const Json schema = R"({"oneOf":[{"$ref":"#/$defs/Add"},{"$ref":"#/$defs/Neg"},{"type":"number"}],"$defs":{
    "Add":{"type":"object","properties":{"arg":{"$ref":"#"},"op":{"const":"add"}},"required":["more"]},
    "Neg":{"type":"object","properties":{"arg":{"$ref":"#"},"op":{"const":"neg"}},"required":["arg"]}}})"_json;
  Json value = 1;
  for (int i = 0; i < 50; ++i) value = {{"op", "neg"}, {"arg", value}};
  EXPECT_THAT(Violations(schema, value), IsEmpty());
  EXPECT_THAT(Violations(schema, R"({"op":"neg","arg":{"op":"neg"}})"_json),
              ElementsAre("$.arg: Missing required property 'arg'."));
}

TEST(EmbedSchemaTest, MovesDefinitionsToTheTopAndLeavesDataAlone) {
  const Json inner = R"({"$schema":"s","items":{"$ref":"#/$defs/A"},"default":{"$ref":"#"},"$defs":{"A":true}})"_json;
  EXPECT_EQ(
      EmbedSchema(R"({"$defs":{"A":false}})"_json, "/items"_json_pointer, inner),
      R"({"$defs":{"A":false,"s1_A":true},"items":{"items":{"$ref":"#/$defs/s1_A"},"default":{"$ref":"#"}}})"_json);
}

}  // namespace
}  // namespace browserd
