#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "engine/model/api.h"
#include "engine/model/strict_schema.h"

namespace browserd {
namespace {

Json TextPart(const std::string& text) { return {{"type", "text"}, {"text", text}}; }

Json CachedPart(const std::string& text) {
  Json part = TextPart(text);
  part["prompt_cache_breakpoint"]["mode"] = "explicit";
  return part;
}

// OpenAI's models that charge for writing to the cache reuse a prefix only up to a mark. Left to itself, the API marks
// the end of the turn, which never comes again. Other servers reuse whatever prefix they have seen.
bool NeedsCacheMarks(const ModelSettings& settings) {
  return settings.dialect == v1::CHAT_DIALECT_OPENAI && settings.prices.cache_write > settings.prices.input;
}

Json UserContent(const ModelSettings& settings, const Prompt& prompt) {
  const bool marked = NeedsCacheMarks(settings) && !prompt.stable_context.empty();
  const bool with_image = !prompt.image_jpeg.empty() && settings.vision;
  std::string text = absl::StrCat(prompt.stable_context, prompt.stable_context.empty() ? "" : "\n\n", prompt.turn);
  if (!marked && !with_image) return text;
  Json parts =
      marked ? Json::array({CachedPart(prompt.stable_context), TextPart(prompt.turn)}) : Json::array({TextPart(text)});
  if (with_image) {
    const std::string url = "data:image/jpeg;base64," + absl::Base64Escape(prompt.image_jpeg);
    parts.push_back({{"type", "image_url"}, {"image_url", {{"url", url}}}});
  }
  return parts;
}

HttpRequest ChatRequest(const ModelSettings& settings, const Prompt& prompt, bool strict, int64_t max_output_tokens) {
  const std::string system = SystemText(prompt, strict);
  Json body = {
      {"model", settings.model},
      {"messages",
       {{{"role", "system"}, {"content", NeedsCacheMarks(settings) ? Json::array({CachedPart(system)}) : Json(system)}},
        {{"role", "user"}, {"content", UserContent(settings, prompt)}}}}};
  if (NeedsCacheMarks(settings)) body["prompt_cache_options"]["mode"] = "explicit";
  if (strict) {
    body["response_format"] = {{"type", "json_schema"},
                               {"json_schema", {{"name", "reply"}, {"strict", true}, {"schema", prompt.schema}}}};
  } else if (At(prompt.schema, "type") == "object") {
    body["response_format"] = {{"type", "json_object"}};
  }
  if (settings.dialect == v1::CHAT_DIALECT_OPENAI) {
    body["max_completion_tokens"] = max_output_tokens;
    body["store"] = false;
  } else {
    body["max_tokens"] = max_output_tokens;
  }
  // Otherwise it may choose a provider that drops the limit or the schema.
  if (settings.dialect == v1::CHAT_DIALECT_OPENROUTER) body["provider"] = {{"require_parameters", true}};
  if (!settings.reasoning_effort.empty()) body["reasoning_effort"] = settings.reasoning_effort;
  HttpRequest request = PostJson(settings.base_url + "/chat/completions", body);
  if (!settings.key.empty()) request.headers.emplace_back("Authorization", "Bearer " + settings.key);
  return request;
}

// The details are parts of the totals.
Usage ReadUsage(const Json& usage) {
  const int64_t input = Tokens(At(usage, "prompt_tokens"));
  const int64_t read = std::min(input, Tokens(At(usage, "prompt_tokens_details", "cached_tokens")));
  const int64_t written = std::min(input - read, Tokens(At(usage, "prompt_tokens_details", "cache_write_tokens")));
  return {input - read - written, read, written, Tokens(At(usage, "completion_tokens"))};
}

ApiReply ChatReply(const Json& body) {
  ApiReply reply{.usage = ReadUsage(At(body, "usage"))};
  if (const double usd = NumberAt(body, "usage", "cost"); usd > 0) reply.reported_usd = usd;
  const Json& choices = At(body, "choices");
  if (!choices.is_array() || choices.empty()) {
    reply.error = "the response is not a chat completion";
    return reply;
  }
  const Json& choice = choices.front();
  const std::string& finish = StringAt(choice, "finish_reason");
  reply.answer = {.text = StringAt(choice, "message", "content"), .refusal = StringAt(choice, "message", "refusal")};
  if (finish == "error") {
    reply.error = "the provider failed while answering: " + ErrorMessageIn(choice);
  } else if (finish == "content_filter" || !reply.answer.refusal.empty()) {
    reply.answer.ending = ModelAnswer::kRefused;
    if (reply.answer.refusal.empty()) reply.answer.refusal = "a content filter stopped the reply";
  } else if (finish == "length") {
    reply.answer.ending = ModelAnswer::kCutOff;
    reply.hit_output_limit = true;
  }
  return reply;
}

}  // namespace

const ModelApi kOpenAiChat{FitsOpenAiStrict, ChatRequest, ChatReply};

}  // namespace browserd
