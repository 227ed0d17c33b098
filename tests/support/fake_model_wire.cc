#include "tests/support/fake_model_wire.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>

#include "policy/error.h"

namespace browserd::testing {
namespace {

using Words = std::initializer_list<std::string_view>;

absl::Status Forbid(const Json& object, Words keys) {
  for (const std::string_view key : keys) {
    if (object.contains(key)) return Invalid("'" + std::string(key) + "' is not supported");
  }
  return absl::OkStatus();
}

absl::Status CheckStrict(const Json& schema, const Json& root, bool anthropic, int depth = 0) {
  if (!schema.is_object()) return Invalid("a schema must be an object");
  RETURN_IF_ERROR(
      Forbid(schema, {"oneOf", "allOf", "not", "if", "contains", "uniqueItems", "prefixItems", "patternProperties",
                      "propertyNames", "minProperties", "maxProperties", "dependentRequired"}));
  if (anthropic) {
    RETURN_IF_ERROR(Forbid(schema, {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
                                    "minLength", "maxLength", "maxItems"}));
    if (IntAt(schema, "minItems") > 1) return Invalid("'minItems' must be 0 or 1");
    if (depth > 100) return Invalid("recursive schemas are not supported");
  }
  if (const std::string& ref = StringAt(schema, "$ref"); !ref.empty()) {
    if (ref[0] != '#' || schema.size() > 1 || !root.contains(Json::json_pointer(ref.substr(1)))) {
      return Invalid("'$ref' must be local and stand alone");
    }
    return anthropic ? CheckStrict(root[Json::json_pointer(ref.substr(1))], root, anthropic, depth + 1)
                     : absl::OkStatus();
  }
  if (schema.contains("type") == schema.contains("anyOf"))
    return Invalid("a schema must have either 'type' or 'anyOf'");
  if (At(schema, "type") == "object" && At(schema, "additionalProperties") != false) {
    return Invalid("'additionalProperties' must be false");
  }
  if (At(schema, "type") == "array") RETURN_IF_ERROR(CheckStrict(At(schema, "items"), root, anthropic, depth + 1));
  for (const auto& item : At(schema, "properties").items()) {
    if (!anthropic && !std::ranges::contains(At(schema, "required"), Json(item.key()))) {
      return Invalid("'required' must include " + item.key());
    }
  }
  for (const char* keyword : {"properties", "anyOf", "$defs"}) {
    for (const Json& inner : At(schema, keyword)) RETURN_IF_ERROR(CheckStrict(inner, root, anthropic, depth + 1));
  }
  return absl::OkStatus();
}

absl::Status ReadContent(const Json& content, bool anthropic, SeenPrompt& prompt) {
  for (const Json& part : content.is_string() ? Json::array({{{"type", "text"}, {"text", content}}}) : content) {
    if (At(part, "type") == "text") {
      if (anthropic && absl::StripAsciiWhitespace(StringAt(part, "text")).empty())
        return Invalid("a text block is blank");
      prompt.text += StringAt(part, "text") + "\n\n";
      continue;
    }
    std::string_view data = anthropic ? StringAt(part, "source", "data") : StringAt(part, "image_url", "url");
    const bool is_jpeg = anthropic ? At(part, "source", "media_type") == "image/jpeg"
                                   : absl::ConsumePrefix(&data, "data:image/jpeg;base64,");
    if (!is_jpeg || !absl::Base64Unescape(data, &prompt.image)) return Invalid("a content part is not valid");
  }
  return absl::OkStatus();
}

absl::StatusOr<SeenPrompt> ReadRequest(HttpRequest& request, bool anthropic) {
  if (request.method != "POST" || request.headers["content-type"] != "application/json") {
    return Invalid("expected a POST of application/json");
  }
  SeenPrompt prompt;
  ASSIGN_OR_RETURN(prompt.body, ParseJson(request.body));
  const Json& body = prompt.body;
  RETURN_IF_ERROR(Forbid(body, {"temperature", "top_p", "top_k", "n", "stop", "tool_choice"}));
  const Json& messages = At(body, "messages");
  if (StringAt(body, "model").empty() || messages.empty() || At(messages.back(), "role") != "user") {
    return Invalid("'model' and 'messages' that end with the user's are required");
  }
  RETURN_IF_ERROR(ReadContent(At(body, "system"), anthropic, prompt));
  for (const Json& message : messages) {
    if (anthropic && At(message, "role") == "system") return Invalid("'system' is not a role");
    RETURN_IF_ERROR(ReadContent(At(message, "content"), anthropic, prompt));
  }
  prompt.max_output_tokens =
      IntAt(body, body.contains("max_tokens") || anthropic ? "max_tokens" : "max_completion_tokens");
  if (prompt.max_output_tokens < 1) return Invalid("the limit on output tokens must be at least 1");
  prompt.schema =
      anthropic ? At(body, "output_config", "format", "schema") : At(body, "response_format", "json_schema", "schema");
  if (prompt.schema.is_null()) return prompt;
  if (At(prompt.schema, "type") != "object") return Invalid("the schema's root must be an object");
  RETURN_IF_ERROR(CheckStrict(prompt.schema, prompt.schema, anthropic));
  return prompt;
}

int64_t InputTokens(const SeenPrompt& prompt) {
  return std::ssize(prompt.text) / 4 + (prompt.image.empty() ? 1 : 1000);
}

int64_t OutputTokens(const SeenPrompt& prompt, const ModelReply& reply) {
  if (reply.ending == ModelReply::kCutOff) return prompt.max_output_tokens;
  return std::min<int64_t>(std::ssize(reply.text) / 4 + 1, prompt.max_output_tokens);
}

}  // namespace

absl::StatusOr<SeenPrompt> ReadChatRequest(HttpRequest request) {
  ASSIGN_OR_RETURN(SeenPrompt prompt, ReadRequest(request, /*anthropic=*/false));
  RETURN_IF_ERROR(Forbid(prompt.body, {"system", "output_config"}));
  if (StringAt(prompt.body, "model").starts_with("gpt-")) RETURN_IF_ERROR(Forbid(prompt.body, {"max_tokens"}));
  const Json& format = At(prompt.body, "response_format");
  if (At(format, "type") == "json_object" && !absl::AsciiStrToLower(prompt.text).contains("json")) {
    return Invalid("'messages' must contain the word 'json'");
  }
  if (At(format, "type") == "json_schema" && StringAt(format, "json_schema", "name").empty()) {
    return Invalid("'json_schema.name' is required");
  }
  return prompt;
}

absl::StatusOr<SeenPrompt> ReadMessagesRequest(HttpRequest request) {
  if (request.headers["anthropic-version"].empty()) return Invalid("anthropic-version: header is required");
  ASSIGN_OR_RETURN(SeenPrompt prompt, ReadRequest(request, /*anthropic=*/true));
  RETURN_IF_ERROR(Forbid(prompt.body, {"response_format", "reasoning_effort", "store"}));
  return prompt;
}

Json ChatResponse(const SeenPrompt& prompt, const ModelReply& reply) {
  Json message = {{"role", "assistant"}, {"content", nullptr}, {"refusal", nullptr}};
  message[reply.ending == ModelReply::kRefused ? "refusal" : "content"] = reply.text;
  const char* finish = reply.ending == ModelReply::kCutOff ? "length" : "stop";
  return {{"id", "chatcmpl-1"},
          {"object", "chat.completion"},
          {"model", prompt.body["model"]},
          {"choices", Json::array({{{"index", 0}, {"message", message}, {"finish_reason", finish}}})},
          {"usage", {{"prompt_tokens", InputTokens(prompt)}, {"completion_tokens", OutputTokens(prompt, reply)}}}};
}

Json MessagesResponse(const SeenPrompt& prompt, const ModelReply& reply) {
  Json response = {
      {"id", "msg_1"},
      {"type", "message"},
      {"role", "assistant"},
      {"model", prompt.body["model"]},
      {"content", Json::array({{{"type", "thinking"}, {"thinking", "Let me see."}, {"signature", "c2ln"}}})},
      {"stop_reason", reply.ending == ModelReply::kCutOff ? "max_tokens" : "end_turn"},
      {"usage",
       {{"input_tokens", InputTokens(prompt)},
        {"cache_creation_input_tokens", nullptr},
        {"cache_read_input_tokens", nullptr},
        {"output_tokens", OutputTokens(prompt, reply)}}}};
  if (reply.ending == ModelReply::kRefused) {
    response["stop_reason"] = "refusal";
    response["stop_details"] = {{"explanation", reply.text}};
  } else {
    response["content"].push_back({{"type", "text"}, {"text", reply.text}});
  }
  return response;
}

}  // namespace browserd::testing
