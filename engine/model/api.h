#pragma once

#include <optional>
#include <string>

#include "engine/model/prices.h"
#include "engine/model/prompt.h"
#include "engine/net/http_message.h"

// The wire formats, as pure functions.
namespace browserd {

// A ModelConfig with its defaults filled in.
struct ModelSettings {
  std::string name;
  v1::ModelApi api = v1::MODEL_API_OPENAI_CHAT;
  v1::ChatDialect dialect = v1::CHAT_DIALECT_COMPATIBLE;
  // Without a final slash.
  std::string base_url;
  std::string model;
  std::string key;
  Prices prices;
  int max_output_tokens = 0;
  bool vision = false;
  std::string reasoning_effort;
};

// What a response of status 200 says.
struct ApiReply {
  ModelAnswer answer;
  // All zero if the server reported none.
  Usage usage;
  std::optional<double> reported_usd;
  // Set if there is no answer after all. Asking again may give one.
  std::string error;
  // Whether a cut-off answer ran into the request's own limit.
  bool hit_output_limit = false;
};

struct ModelApi {
  // Whether the API, by its documented rules, can hold a model to this schema.
  bool (*can_enforce)(const Json& schema);
  HttpRequest (*write)(const ModelSettings& settings, const Prompt& prompt, bool strict, int64_t max_output_tokens);
  ApiReply (*read)(const Json& body);
};

extern const ModelApi kOpenAiChat;
extern const ModelApi kAnthropicMessages;

// The instructions, followed by the schema unless the API itself holds the model to it.
std::string SystemText(const Prompt& prompt, bool strict);

HttpRequest PostJson(std::string url, const Json& body);

// A count from a server, which cannot be negative.
int64_t Tokens(const Json& count);

// The message in an error's body, wherever this server puts it. Empty if there is none.
std::string ErrorMessageIn(const Json& body);

}  // namespace browserd
