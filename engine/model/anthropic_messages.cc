#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "engine/model/api.h"
#include "engine/model/strict_schema.h"

namespace browserd {
namespace {

constexpr const char* kVersion = "2026-10-21";

// The API refuses a blank block.
void AddText(Json& blocks, const std::string& text, bool cached) {
  if (absl::StripAsciiWhitespace(text).empty()) return;
  blocks.push_back({{"type", "text"}, {"text", text}});
  if (cached) blocks.back()["cache_control"] = {{"type", "ephemeral"}};
}

HttpRequest MessagesRequest(const ModelSettings& settings, const Prompt& prompt, bool strict,
                            int64_t max_output_tokens) {
  Json system = Json::array();
  AddText(system, SystemText(prompt, strict), /*cached=*/true);
  Json content = Json::array();
  AddText(content, prompt.stable_context, /*cached=*/true);
  AddText(content, prompt.turn, /*cached=*/false);
  if (!prompt.image_jpeg.empty() && settings.vision) {
    content.push_back(
        {{"type", "image"},
         {"source",
          {{"type", "base64"}, {"media_type", "image/jpeg"}, {"data", absl::Base64Escape(prompt.image_jpeg)}}}});
  }
  Json body = {{"model", settings.model}, {"max_tokens", max_output_tokens}};
  body["messages"].push_back({{"role", "user"}, {"content", std::move(content)}});
  if (!system.empty()) body["system"] = std::move(system);
  if (strict) body["output_config"]["format"] = {{"type", "json_schema"}, {"schema", prompt.schema}};
  if (!settings.reasoning_effort.empty()) body["output_config"]["effort"] = settings.reasoning_effort;
  // Anthropic's own base URLs stop before the version, but people used to OpenAI's write it.
  const char* path = settings.base_url.ends_with("/v1") ? "/messages" : "/v1/messages";
  HttpRequest request = PostJson(settings.base_url + path, body);
  request.headers.emplace_back("anthropic-version", kVersion);
  if (!settings.key.empty()) request.headers.emplace_back("x-api-key", settings.key);
  return request;
}

ApiReply MessagesReply(const Json& body) {
  const Json& usage = At(body, "usage");
  ApiReply reply{.usage = {.fresh_input = Tokens(At(usage, "input_tokens")),
                           .cache_read = Tokens(At(usage, "cache_read_input_tokens")),
                           .cache_write = Tokens(At(usage, "cache_creation_input_tokens")),
                           .output = Tokens(At(usage, "output_tokens"))}};
  for (const Json& block : At(body, "content")) {
    if (StringAt(block, "type") == "text") reply.answer.text += StringAt(block, "text");
  }
  const std::string& stop = StringAt(body, "stop_reason");
  if (!At(body, "content").is_array()) {
    reply.error = "the response is not a message";
  } else if (stop == "schema_enforcement_failed") {
    reply.error = "the API could not hold the reply to its schema";
  } else if (stop == "refusal") {
    const std::string& explanation = StringAt(body, "stop_details", "explanation");
    reply.answer.ending = ModelAnswer::kRefused;
    reply.answer.refusal = explanation.empty() ? "the model gave no reason" : explanation;
  } else if (stop == "max_tokens" || stop == "model_context_window_exceeded") {
    reply.answer.ending = ModelAnswer::kCutOff;
    reply.hit_output_limit = stop == "max_tokens";
  }
  return reply;
}

}  // namespace

const ModelApi kAnthropicMessages{FitsAnthropicStrict, MessagesRequest, MessagesReply};

}  // namespace browserd
