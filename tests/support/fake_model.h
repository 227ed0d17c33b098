#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "policy/json.h"
#include "tests/support/site.h"

namespace browserd::testing {

// What the fake model does with one request.
struct ModelReply {
  enum Ending : uint8_t { kComplete, kCutOff, kRefused };

  static ModelReply Answer(const Json& json) { return {.text = DumpJson(json)}; }
  static ModelReply Text(std::string text) { return {.text = std::move(text)}; }
  // Uses up all the output tokens that the request allows.
  static ModelReply CutOff(std::string text = "{\"") { return {.text = std::move(text), .ending = kCutOff}; }
  static ModelReply Refusal(std::string why) { return {.text = std::move(why), .ending = kRefused}; }
  static ModelReply RateLimited(double retry_after_seconds = 0);
  // An error in the API's own shape, which may be retried without a wait.
  static ModelReply Failure(int status = 500, std::string message = "The server had an error");
  static ModelReply Stall() { return {.delay_ms = 3'600'000}; }

  std::string text;
  Ending ending = kComplete;
  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  int delay_ms = 0;
  // Replaces fields of the response, such as "usage"; a null removes one. Without it, a token is four bytes.
  Json patch = Json::object();
};

// A request that was accepted.
struct SeenPrompt {
  // Every piece of text in order, the system prompt first.
  std::string text;
  // Decoded.
  std::string image;
  // Null unless strict output was asked for.
  Json schema;
  int max_output_tokens = 0;
  Json body;
};

// A scripted server for OpenAI's Chat Completions and Anthropic's Messages, which refuses what they document refusing.
// Queued replies go first, then the function's. With neither, the answer is a 400.
class FakeModel {
 public:
  explicit FakeModel(std::vector<ModelReply> replies = {});

  void Queue(std::vector<ModelReply> replies);
  // `respond` is given SeenPrompt::text, on the server's thread. Set it while no request is under way.
  void Respond(std::function<ModelReply(const std::string&)> respond);
  // From now on, a request without this key gets a 401.
  void RequireKey(std::string key);

  // `defaultModel` and `models`, for one model "fake" with vision, at $1 and $4 for a million tokens in and out.
  Json Config(std::string_view api = "openai-chat") const;
  std::string BaseUrl(std::string_view api) const;

  std::vector<SeenPrompt> prompts() const;
  const Site& site() const { return site_; }

 private:
  HttpReply Serve(const HttpRequest& request, bool anthropic);
  ModelReply Next(const SeenPrompt& prompt);

  mutable std::mutex mutex_;
  std::deque<ModelReply> queue_;
  std::function<ModelReply(const std::string&)> respond_;
  std::string key_;
  std::vector<SeenPrompt> prompts_;
  // Last, so that its thread ends before the rest goes.
  Site site_;
};

}  // namespace browserd::testing
