#include "tests/support/fake_model.h"

#include <absl/strings/str_cat.h>

#include "tests/support/fake_model_wire.h"

namespace browserd::testing {
namespace {

Json ErrorBody(const ModelReply& reply, bool anthropic) {
  const char* type = "invalid_request_error";
  if (reply.status == 401) type = "authentication_error";
  if (reply.status == 429) type = "rate_limit_error";
  if (reply.status >= 500) type = "api_error";
  Json body = {{"error", {{"type", type}, {"message", reply.text}}}};
  if (anthropic) body["type"] = "error";
  return body;
}

HttpReply Http(const ModelReply& reply, Json body) {
  body.merge_patch(reply.patch);
  return {DumpJson(body), reply.status, "application/json", reply.headers, reply.delay_ms};
}

std::string KeyIn(HttpRequest request, bool anthropic) {
  if (anthropic && request.headers.contains("x-api-key")) return request.headers["x-api-key"];
  const std::string& authorization = request.headers["authorization"];
  return authorization.starts_with("Bearer ") ? authorization.substr(7) : "";
}

}  // namespace

ModelReply ModelReply::RateLimited(double retry_after_seconds) {
  return {.text = "Rate limit reached", .status = 429, .headers = {{"retry-after", absl::StrCat(retry_after_seconds)}}};
}

ModelReply ModelReply::Failure(int status, std::string message) {
  return {.text = std::move(message), .status = status, .headers = {{"retry-after-ms", "0"}}};
}

FakeModel::FakeModel(std::vector<ModelReply> replies) {
  Queue(std::move(replies));
  site_.Handle("/v1/chat/completions", [this](const HttpRequest& request) { return Serve(request, false); });
  site_.Handle("/v1/messages", [this](const HttpRequest& request) { return Serve(request, true); });
}

void FakeModel::Queue(std::vector<ModelReply> replies) {
  const std::scoped_lock lock(mutex_);
  std::ranges::move(replies, std::back_inserter(queue_));
}

void FakeModel::Respond(std::function<ModelReply(const std::string&)> respond) {
  const std::scoped_lock lock(mutex_);
  respond_ = std::move(respond);
}

void FakeModel::RequireKey(std::string key) {
  const std::scoped_lock lock(mutex_);
  key_ = std::move(key);
}

Json FakeModel::Config(std::string_view api) const {
  const Json model = {{"api", api},     {"baseUrl", BaseUrl(api)},       {"model", "fake-model"},
                      {"vision", true}, {"usdPerMillionInputTokens", 1}, {"usdPerMillionOutputTokens", 4}};
  return {{"defaultModel", "fake"}, {"models", {{"fake", model}}}};
}

std::string FakeModel::BaseUrl(std::string_view api) const { return site_.Url(api == "anthropic" ? "" : "/v1"); }

std::vector<SeenPrompt> FakeModel::prompts() const {
  const std::scoped_lock lock(mutex_);
  return prompts_;
}

HttpReply FakeModel::Serve(const HttpRequest& request, bool anthropic) {
  const auto fail = [&](const ModelReply& reply) { return Http(reply, ErrorBody(reply, anthropic)); };
  if (const std::scoped_lock lock(mutex_); !key_.empty() && KeyIn(request, anthropic) != key_) {
    return fail(ModelReply::Failure(401, "Incorrect API key provided: " + KeyIn(request, anthropic)));
  }
  const absl::StatusOr<SeenPrompt> prompt = anthropic ? ReadMessagesRequest(request) : ReadChatRequest(request);
  if (!prompt.ok()) return fail(ModelReply::Failure(400, std::string(prompt.status().message())));
  const ModelReply reply = Next(*prompt);
  if (reply.status != 200) return fail(reply);
  return Http(reply, anthropic ? MessagesResponse(*prompt, reply) : ChatResponse(*prompt, reply));
}

ModelReply FakeModel::Next(const SeenPrompt& prompt) {
  std::unique_lock lock(mutex_);
  prompts_.push_back(prompt);
  if (!queue_.empty()) {
    ModelReply reply = std::move(queue_.front());
    queue_.pop_front();
    return reply;
  }
  lock.unlock();
  // Not a copy, so that a function can keep state from one prompt to the next.
  return respond_ ? respond_(prompt.text) : ModelReply::Failure(400, "The fake model has no reply left");
}

}  // namespace browserd::testing
