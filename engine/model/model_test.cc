#include "engine/model/models.h"
#include "tests/support/fake_model.h"
#include "tests/support/loop_test.h"
#include "tests/support/test_server.h"

namespace browserd {
namespace {

using testing::AllOf;
using testing::Has;
using testing::HasCode;
using testing::HasSubstr;
using testing::Not;
using Reply = testing::ModelReply;

class ModelTest : public testing::LoopTest, public ::testing::WithParamInterface<std::string> {
 protected:
  absl::StatusOr<std::shared_ptr<const Model>> Find(std::string_view name = "") {
    const auto read = [&](const std::string& variable) { return environment[variable]; };
    ASSIGN_OR_RETURN(const auto models, Models::From(testing::Parse<v1::Config>(config), http, read));
    return models->Find(name);
  }

  absl::StatusOr<ModelAnswer> Ask(std::vector<Reply> replies) {
    fake.Queue(std::move(replies));
    ASSIGN_OR_RETURN(const auto model, Find());
    return Finish(model->Ask(call, prompt, budget));
  }

  ModelAnswer Answer(std::vector<Reply> replies) {
    const absl::StatusOr<ModelAnswer> answer = Ask(std::move(replies));
    EXPECT_TRUE(answer.ok()) << answer.status();
    return answer.value_or(ModelAnswer());
  }

  static bool anthropic() { return GetParam() == "anthropic"; }
  static std::string Variable(const char* suffix) { return std::string(anthropic() ? "ANTHROPIC" : "OPENAI") + suffix; }
  Json& settings() { return config["models"]["fake"]; }

  testing::FakeModel fake;
  Json config = fake.Config(GetParam());
  std::map<std::string, std::string> environment;
  HttpClient http{loop};
  Call call{loop, 30s};
  Budget budget{.limit_usd = 1};
  Prompt prompt{
      "RULES", "TASK", "PAGE", "",
      R"({"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false})"_json};
  const Reply ok = Reply::Answer({{"ok", true}});
};

INSTANTIATE_TEST_SUITE_P(Apis, ModelTest, ::testing::Values("openai-chat", "anthropic"));

TEST_P(ModelTest, AsksForStrictJsonWithTheStablePartsFirst) {
  prompt.image_jpeg = "\xff\xd8 picture";
  settings()["reasoningEffort"] = "low";
  EXPECT_EQ(Answer({ok}).text, R"({"ok":true})");
  const testing::SeenPrompt seen = fake.prompts().at(0);
  EXPECT_EQ(seen.text, "RULES\n\nTASK\n\nPAGE\n\n");
  EXPECT_EQ(seen.schema, prompt.schema);
  EXPECT_EQ(seen.image, prompt.image_jpeg);
  EXPECT_THAT(seen.body, Has(anthropic() ? R"({"output_config":{"effort":"low"},"system":[{"cache_control":{}}],
                                              "messages":[{"content":[{"cache_control":{}},{"cache_control":null},{}]}]})"
                                         : R"({"reasoning_effort":"low","max_tokens":8192,"store":null})"));
}

TEST_P(ModelTest, PutsOtherSchemasInThePromptAndKeepsImagesFromBlindModels) {
  prompt.schema.erase("additionalProperties");
  prompt.image_jpeg = "picture";
  settings().erase("vision");
  Answer({ok});
  EXPECT_TRUE(fake.prompts().at(0).schema.is_null());
  EXPECT_THAT(fake.prompts().at(0).text, HasSubstr(DumpJson(prompt.schema)));
  EXPECT_EQ(fake.prompts().at(0).image, "");
}

TEST_P(ModelTest, PutsASchemaInThePromptOnceTheApiFindsItTooComplex) {
  fake.Queue({Reply::Failure(400, "Schema is too complex for compilation."), ok, ok});
  const auto model = Find().value();
  for (int ask = 0; ask < 2; ++ask) EXPECT_TRUE(Finish(model->Ask(call, prompt, budget)).ok());
  const auto seen = fake.prompts();
  ASSERT_EQ(seen.size(), 3);
  EXPECT_EQ(seen[0].schema, prompt.schema);
  EXPECT_TRUE(seen[1].schema.is_null() && seen[2].schema.is_null());
  EXPECT_EQ(budget.calls, 2);
}

TEST_P(ModelTest, MarksTheStablePartsForOpenAiModelsThatChargeForCaching) {
  settings()["usdPerMillionCacheWriteTokens"] = 1.25;
  Answer({ok});
  EXPECT_THAT(fake.prompts().at(0).body, Has(R"({"prompt_cache_options":null})"));
  if (anthropic()) return;
  settings()["dialect"] = "openai";
  Answer({ok});
  EXPECT_THAT(fake.prompts().at(1).body, Has(R"({"prompt_cache_options":{"mode":"explicit"},"messages":[
      {"content":[{"text":"RULES","prompt_cache_breakpoint":{"mode":"explicit"}}]},
      {"content":[{"text":"TASK","prompt_cache_breakpoint":{"mode":"explicit"}},
                  {"text":"PAGE","prompt_cache_breakpoint":null}]}]})"));
}

TEST_P(ModelTest, CountsCachedTokensAsTheApiDoes) {
  settings().update({{"usdPerMillionCacheReadTokens", 0.1}, {"usdPerMillionCacheWriteTokens", 2}});
  Reply reply = ok;
  reply.patch["usage"] =
      anthropic()
          ? R"({"input_tokens":100,"cache_read_input_tokens":700,"cache_creation_input_tokens":200,"output_tokens":50})"_json
          : R"({"prompt_tokens":1000,"prompt_tokens_details":{"cached_tokens":700,"cache_write_tokens":200},
                        "completion_tokens":50,"completion_tokens_details":{"reasoning_tokens":40}})"_json;
  Answer({reply});
  EXPECT_DOUBLE_EQ(budget.spent_usd, (100 + 70 + 400 + 200) / 1e6);
  EXPECT_EQ(budget.input_tokens, 1000);
  EXPECT_EQ(budget.output_tokens, 50);
}

TEST_P(ModelTest, ChargesCutOffRefusedAndUncountedReplies) {
  EXPECT_EQ(Answer({Reply::CutOff()}).ending, ModelAnswer::kCutOff);
  EXPECT_EQ(budget.output_tokens, 8192);
  const ModelAnswer refused = Answer({Reply::Refusal("no")});
  EXPECT_EQ(refused.ending, ModelAnswer::kRefused);
  EXPECT_EQ(refused.refusal, "no");
  const Budget before = budget;
  Answer({{.text = "{}", .patch = {{"usage", nullptr}}}});
  EXPECT_GT(budget.input_tokens, before.input_tokens);
  EXPECT_GT(budget.output_tokens, before.output_tokens);
  EXPECT_EQ(budget.calls, 3);
}

TEST_P(ModelTest, StaysWithinTheBudget) {
  budget.limit_usd = 0.005;
  EXPECT_EQ(ReasonOf(Ask({Reply::CutOff()}).status()), "cost_cap");
  EXPECT_GT(budget.spent_usd, 0.004);
  EXPECT_LE(budget.spent_usd, 0.005);
  EXPECT_EQ(ReasonOf(Ask({ok}).status()), "cost_cap");
  EXPECT_EQ(fake.prompts().size(), 1);
}

TEST_P(ModelTest, AFreeModelNeedsNoBudget) {
  settings().update({{"usdPerMillionInputTokens", 0}, {"usdPerMillionOutputTokens", 0}});
  budget.limit_usd = 0;
  Answer({ok});
  EXPECT_EQ(budget.spent_usd, 0);
}

TEST_P(ModelTest, RetriesTwiceAndWaitsAsAsked) {
  const Instant start = loop.Now();
  Answer({Reply::RateLimited(0.1), Reply::Failure(), ok});
  EXPECT_GE(loop.Now() - start, 100ms);
  EXPECT_EQ(budget.calls, 1);
  const absl::Status failed = Ask({Reply::Failure(), Reply::Failure(408), Reply::Failure(529, "Overloaded")}).status();
  EXPECT_THAT(failed, HasCode("model_failed"));
  EXPECT_THAT(failed.message(), HasSubstr("529: Overloaded"));
  EXPECT_EQ(fake.site().connections(), 1);
}

TEST_P(ModelTest, DoesNotRetryInVain) {
  for (const Reply& reply : {Reply::Failure(400), Reply::RateLimited(45), Reply::Failure(429, "insufficient_quota"),
                             Reply{.status = 500, .headers = {{"x-should-retry", "false"}}}}) {
    EXPECT_THAT(Ask({reply}), HasCode("model_failed"));
  }
  EXPECT_EQ(fake.prompts().size(), 4);
  EXPECT_EQ(budget.calls, 0);
}

TEST_P(ModelTest, ChargesButNeverUsesAnAnswerThatFailedHalfway) {
  const Json patch = anthropic() ? R"({"stop_reason":"schema_enforcement_failed"})"_json
                                 : R"({"choices":[{"finish_reason":"error","message":{"content":"bad"}}]})"_json;
  EXPECT_EQ(Answer({{.text = "bad", .patch = patch}, ok}).text, ok.text);
  EXPECT_EQ(budget.calls, 2);
}

TEST_P(ModelTest, ChargesAnAbandonedCallForAWholeReply) {
  fake.Respond([&](const std::string&) {
    loop.Post([&] { loop.Skip(30s); });
    return Reply::Stall();
  });
  EXPECT_THAT(Ask({}), HasCode("timeout"));
  EXPECT_GT(budget.spent_usd, 0);
  EXPECT_EQ(budget.output_tokens, 8192);
}

TEST_P(ModelTest, AVendorsKeyIsEnough) {
  config = Json::object();
  EXPECT_THAT(Find().status().message(), HasSubstr("ANTHROPIC_API_KEY"));
  environment = {{Variable("_API_KEY"), "sk-vendor\n"}, {Variable("_BASE_URL"), fake.BaseUrl(GetParam()) + "/"}};
  fake.RequireKey("sk-vendor");
  Answer({ok});
  EXPECT_TRUE(Find().value()->sees_images());
  EXPECT_THAT(Find("gpt-6-sol-next").status().message(), HasSubstr("no price"));
}

TEST_P(ModelTest, KeysGoOnlyWhereTheyAreMeantAndStayOutOfErrors) {
  environment[Variable("_API_KEY")] = "sk-vendor";
  fake.RequireKey("sk-vendor");
  EXPECT_THAT(Ask({ok}).status().message(), HasSubstr("401"));
  settings()["apiKeyEnv"] = Variable("_API_KEY");
  Answer({});
  fake.RequireKey("another");
  EXPECT_THAT(Ask({}).status().ToString(), AllOf(HasSubstr("Incorrect API key"), Not(HasSubstr("sk-vendor"))));
}

TEST_P(ModelTest, NamesWhatIsWrongWithTheConfiguration) {
  struct Case {
    std::string_view patch, code, says;
  };
  constexpr Case kCases[] = {
      {R"({"usdPerMillionInputTokens":null,"usdPerMillionOutputTokens":null})", "MODEL_NOT_AVAILABLE", "no price"},
      {R"({"baseUrl":null})", "MODEL_NOT_AVAILABLE", "no key"},
      {R"({"usdPerMillionInputTokens":null})", "invalid_argument", "both"},
      {R"({"usdPerMillionCacheReadTokens":-1})", "invalid_argument", "negative"},
      {R"({"baseUrl":"localhost:1"})", "invalid_argument", "models[fake].baseUrl"},
      {R"({"apiKeyEnv":"UNSET"})", "invalid_argument", "apiKeyEnv"},
      {R"({"maxOutputTokens":0})", "invalid_argument", "maxOutputTokens"},
  };
  for (const Case& c : kCases) {
    config = fake.Config(GetParam());
    settings().merge_patch(Json::parse(c.patch));
    EXPECT_THAT(Find(), HasCode(c.code)) << c.patch;
    EXPECT_THAT(Find().status().message(), HasSubstr(c.says));
  }
}

TEST_P(ModelTest, OpenRouterSaysWhatACallCost) {
  if (anthropic()) return;
  settings()["dialect"] = "openrouter";
  Answer({{.text = "{}", .patch = R"({"usage":{"cost":0.25}})"_json}});
  EXPECT_EQ(budget.spent_usd, 0.25);
  EXPECT_THAT(fake.prompts().at(0).body, Has(R"({"provider":{"require_parameters":true}})"));
}

TEST(PricesTest, ALongPromptIsDearerThroughout) {
  const Prices& prices = FindKnownModel("gpt-6-sol")->prices;
  EXPECT_DOUBLE_EQ(prices.CostOf({.fresh_input = 100'000, .output = 1000}), 0.21);
  EXPECT_DOUBLE_EQ(prices.CostOf({.fresh_input = 300'000, .output = 1000}), 1.215);
  EXPECT_LT(prices.AffordableOutput(1, 300'000, 1000), 0);
}

}  // namespace
}  // namespace browserd
