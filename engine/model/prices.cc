#include "engine/model/prices.h"

#include <algorithm>

namespace browserd {
namespace {

constexpr v1::ModelApi kOpenAi = v1::MODEL_API_OPENAI_CHAT;
constexpr v1::ModelApi kAnthropic = v1::MODEL_API_ANTHROPIC;
constexpr Prices::LongPrompt kLongGpt{272'000, 2, 1.5};

// From @pydantic/genai-prices 0.1.13, published on 2026-10-15: input, output, cache read, cache write.
constexpr KnownModel kKnownModels[] = {
    {"gpt-4.1", kOpenAi, {2, 8, 0.5, 2}},
    {"gpt-4o", kOpenAi, {2.5, 10, 1.25, 2.5}},
    {"gpt-5", kOpenAi, {1.25, 10, 0.125, 1.25}},
    {"gpt-5-mini", kOpenAi, {0.25, 2, 0.025, 0.25}},
    {"gpt-5.4", kOpenAi, {2.5, 15, 0.25, 2.5, kLongGpt}},
    {"gpt-5.4-mini", kOpenAi, {0.75, 4.5, 0.075, 0.75}},
    {"gpt-5.5", kOpenAi, {5, 30, 0.5, 5, kLongGpt}},
    {"gpt-6-astra", kOpenAi, {10, 50, 1, 12.5, kLongGpt}},
    {"gpt-6-luna", kOpenAi, {0.1, 0.5, 0.01, 0.125, kLongGpt}},
    {"gpt-6-sol", kOpenAi, {2, 10, 0.2, 2.5, kLongGpt}},
    {"gpt-6.1-sol", kOpenAi, {2, 10, 0.1, 2.5, kLongGpt}},
    {"claude-fable-5-1", kAnthropic, {10, 50, 0.25, 12.5}},
    {"claude-haiku-4-5", kAnthropic, {1, 5, 0.1, 1.25}},
    {"claude-haiku-5-5", kAnthropic, {0.1, 0.5, 0.01, 0.125, {100'000, 5, 5}}},
    {"claude-opus-5", kAnthropic, {5, 25, 0.5, 6.25}},
    {"claude-opus-5-5", kAnthropic, {4, 20, 0.2, 5}},
    {"claude-sonnet-4-6", kAnthropic, {3, 15, 0.3, 3.75}},
    {"claude-sonnet-5", kAnthropic, {2, 10, 0.2, 2.5}},
    {"claude-sonnet-5-5", kAnthropic, {2, 10, 0.1, 2.5}},
};

double Usd(int64_t tokens, double per_million) { return static_cast<double>(tokens) * per_million / 1e6; }

Prices::LongPrompt FactorsFor(const Prices& prices, int64_t input_tokens) {
  return input_tokens > prices.long_prompt.above ? prices.long_prompt : Prices::LongPrompt();
}

}  // namespace

double Prices::CostOf(const Usage& usage) const {
  const LongPrompt factors = FactorsFor(*this, usage.input());
  const double input_usd =
      Usd(usage.fresh_input, input) + Usd(usage.cache_read, cache_read) + Usd(usage.cache_write, cache_write);
  return input_usd * factors.input_factor + Usd(usage.output, output) * factors.output_factor;
}

int64_t Prices::AffordableOutput(double usd, int64_t input_tokens, int64_t wanted) const {
  const LongPrompt factors = FactorsFor(*this, input_tokens);
  const double left = usd - Usd(input_tokens, std::max({input, cache_read, cache_write})) * factors.input_factor;
  if (!(left >= 0)) return -1;
  if (output == 0) return wanted;
  return static_cast<int64_t>(std::min(left / Usd(1, output * factors.output_factor), static_cast<double>(wanted)));
}

std::span<const KnownModel> KnownModels() { return kKnownModels; }

const KnownModel* FindKnownModel(std::string_view name) {
  const auto* found = std::ranges::find(kKnownModels, name, &KnownModel::name);
  return found == std::end(kKnownModels) ? nullptr : found;
}

}  // namespace browserd
