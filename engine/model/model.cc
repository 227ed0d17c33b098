#include "engine/model/model.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "engine/net/retry.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr auto kAttemptLimit = 10min;
// With less room than this, a reply would be paid for and cut off.
constexpr int64_t kMinOutputTokens = 256;
// What an API adds of its own: roles, and its instructions for JSON output.
constexpr int64_t kFramingTokens = 500;
constexpr int64_t kImageTokens = 5000;
constexpr int64_t kUsualBytesPerToken = 3;
constexpr size_t kMaxSchemasRemembered = 1000;

struct InputSize {
  // A token is at least a byte, and a page can be made of nothing longer.
  int64_t at_most = 0;
  int64_t likely = 0;
};

// How one request ended.
struct Attempt {
  absl::StatusOr<ModelAnswer> answer;
  bool worth_retrying = false;
  std::optional<Duration> requested_wait;
  // Anthropic also limits the size of the grammar that it compiles from a schema, which cannot be known beforehand.
  bool schema_too_complex = false;
};

const ModelApi& ApiOf(const ModelSettings& settings) {
  return settings.api == v1::MODEL_API_ANTHROPIC ? kAnthropicMessages : kOpenAiChat;
}

InputSize Measure(const ModelSettings& settings, const Prompt& prompt) {
  const int64_t bytes = std::ssize(prompt.instructions) + std::ssize(prompt.stable_context) + std::ssize(prompt.turn) +
                        std::ssize(DumpJson(prompt.schema));
  const int64_t image = settings.vision && !prompt.image_jpeg.empty() ? kImageTokens : 0;
  return {.at_most = bytes + image + kFramingTokens, .likely = (bytes + image) / kUsualBytesPerToken + 1};
}

absl::Status CostCap(const Budget& budget, std::string_view what) {
  return Error(code::kCostCap,
               absl::StrFormat("$%.4g of $%.4g is spent, and the rest %s", budget.spent_usd, budget.limit_usd, what),
               "cost_cap");
}

// One request, within what is left of the budget.
class Question {
 public:
  Question(const ModelSettings& settings, InputSize input, Budget& budget)
      : settings_(settings),
        api_(ApiOf(settings)),
        input_(input),
        budget_(budget),
        max_output_(settings.prices.AffordableOutput(budget.limit_usd - budget.spent_usd, input.at_most,
                                                     settings.max_output_tokens)) {}

  asio::awaitable<Attempt> Put(const Call& call, HttpClient& http, const Prompt& prompt, bool strict) {
    if (max_output_ < std::min<int64_t>(kMinOutputTokens, settings_.max_output_tokens)) {
      co_return Attempt{CostCap(budget_, "might not pay for another model call")};
    }
    const absl::StatusOr<HttpResponse> response =
        co_await http.Send(call.Within(kAttemptLimit), api_.write(settings_, prompt, strict, max_output_));
    if (!response.ok()) co_return Unanswered(call, response.status());
    co_return response->status == 200 ? Answered(*response) : Rejected(*response);
  }

 private:
  Attempt Unanswered(const Call& call, const absl::Status& failure) {
    // The vendor may finish and bill the whole reply. Any less here would let a caller pass its cap by cancelling.
    if (WasDelivered(failure)) Charge({.fresh_input = input_.likely, .output = max_output_});
    if (absl::Status ended = call.Check(); !ended.ok()) return {std::move(ended)};
    if (Is(failure, code::kShuttingDown)) return {failure};
    const bool lasting = Is(failure, code::kInvalid) || ReasonOf(failure) == "tls" || ReasonOf(failure) == "too_large";
    return {Failed(failure.message()), !lasting};
  }

  Attempt Rejected(const HttpResponse& response) const {
    std::string message = ErrorMessageIn(ParseShallowJson(response.body).value_or(Json()));
    if (message.empty()) message = absl::StripAsciiWhitespace(response.body);
    std::string id = response.Header("x-request-id");
    if (id.empty()) id = response.Header("request-id");
    if (!id.empty()) id = absl::StrFormat(" (request %s)", id);
    return {Failed(absl::StrFormat("HTTP %d%s: %s", response.status, id, message)), IsWorthRetrying(response),
            RequestedWait(response),
            response.status == 400 && (message.contains("grammar") || message.contains("too complex"))};
  }

  Attempt Answered(const HttpResponse& response) {
    const Json body = ParseShallowJson(response.body).value_or(Json());
    ApiReply reply = api_.read(body);
    // Gateways that have already sent their status put the error in the body.
    const std::string api_error = reply.error.empty() ? "" : ErrorMessageIn(body);
    if (reply.usage.input() == 0) reply.usage.fresh_input = input_.likely;
    if (reply.usage.output == 0 && !At(body, "usage").contains("output_tokens")) {
      // By the whole body, because reasoning is billed too.
      const int64_t likely = std::min(max_output_, std::ssize(response.body) / kUsualBytesPerToken);
      reply.usage.output = reply.hit_output_limit ? max_output_ : likely;
    }
    if (api_error.empty() || At(body, "usage").is_object()) Charge(reply.usage, reply.reported_usd);
    if (!reply.error.empty()) return {Failed(api_error.empty() ? reply.error : api_error), true};
    if (reply.hit_output_limit && max_output_ < settings_.max_output_tokens) {
      return {CostCap(budget_, "did not pay for the model's whole reply")};
    }
    return {std::move(reply.answer)};
  }

  void Charge(const Usage& usage, std::optional<double> reported_usd = std::nullopt) {
    const bool trusted = reported_usd && settings_.dialect == v1::CHAT_DIALECT_OPENROUTER;
    budget_.spent_usd += trusted ? *reported_usd : settings_.prices.CostOf(usage);
    budget_.input_tokens += usage.input();
    budget_.output_tokens += usage.output;
    ++budget_.calls;
  }

  // Servers quote the key that they refuse.
  absl::Status Failed(std::string_view why) const {
    const std::string safe = absl::StrReplaceAll(why, {{settings_.key, "[key]"}});
    return Error(code::kModelFailed,
                 absl::StrFormat("the model %s failed: %s", Quote(settings_.name), Shorten(safe, 500)));
  }

  const ModelSettings& settings_;
  const ModelApi& api_;
  InputSize input_;
  Budget& budget_;
  int64_t max_output_;
};

}  // namespace

Task<ModelAnswer> Model::Ask(const Call& call, const Prompt& prompt, Budget& budget) const {
  const InputSize input = Measure(settings_, prompt);
  const size_t schema_hash = std::hash<Json>()(prompt.schema);
  bool strict = ApiOf(settings_).can_enforce(prompt.schema) && !too_complex_->contains(schema_hash);
  for (int retries = 0;; ++retries) {
    Question question(settings_, input, budget);
    Attempt attempt = co_await question.Put(call, http_, prompt, strict);
    if (attempt.schema_too_complex && std::exchange(strict, false)) {
      if (too_complex_->size() == kMaxSchemasRemembered) too_complex_->clear();
      too_complex_->insert(schema_hash);
      attempt = co_await question.Put(call, http_, prompt, strict);
    }
    if (!attempt.worth_retrying || retries == kMaxModelRetries) co_return std::move(attempt.answer);
    if (settings_.api == v1::MODEL_API_OPENAI_CHAT && attempt.requested_wait > 60s) attempt.requested_wait.reset();
    const Duration wait = attempt.requested_wait.value_or(Backoff(retries));
    if (wait >= call.remaining()) co_return std::move(attempt.answer);
    CO_RETURN_IF_ERROR(co_await call.Sleep(wait));
  }
}

double Model::MostCostOf(const Prompt& prompt) const {
  return settings_.prices.CostOf(
      {.fresh_input = Measure(settings_, prompt).at_most, .output = settings_.max_output_tokens});
}

}  // namespace browserd
