#include "engine/model/model_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <cstdlib>

#include "policy/error.h"
#include "policy/text.h"
#include "policy/url.h"

namespace browserd {
namespace {

constexpr int kDefaultMaxOutputTokens = 8192;
constexpr double kAnthropicCacheWriteFactor = 1.25;

absl::StatusOr<Url> ParseBaseUrl(std::string_view text, std::string_view place) {
  absl::StatusOr<Url> url = ParsePageUrl(text);
  if (!url.ok()) return WithContext(url.status(), place);
  if (url->target.contains('?')) return Invalid(absl::StrCat(place, " must not have a query"));
  while (url->target.ends_with('/')) url->target.pop_back();
  url->text = url->Origin() + url->target;
  return url;
}

absl::Status CheckNumbers(const v1::ModelConfig& config, const std::string& place) {
  if (config.has_usd_per_million_input_tokens() != config.has_usd_per_million_output_tokens()) {
    return Invalid(place + " must have both usdPerMillionInputTokens and usdPerMillionOutputTokens, or neither");
  }
  if (std::min({config.usd_per_million_input_tokens(), config.usd_per_million_output_tokens(),
                config.usd_per_million_cache_read_tokens(), config.usd_per_million_cache_write_tokens()}) < 0) {
    return Invalid(place + " has a negative price");
  }
  if (config.has_max_output_tokens() && config.max_output_tokens() < 1) {
    return Invalid(place + ".maxOutputTokens must be at least 1");
  }
  return absl::OkStatus();
}

std::optional<Prices> PricesOf(const v1::ModelConfig& config, const KnownModel* known) {
  Prices prices;
  if (config.has_usd_per_million_input_tokens()) {
    const double input = config.usd_per_million_input_tokens();
    const double write_factor = config.api() == v1::MODEL_API_ANTHROPIC ? kAnthropicCacheWriteFactor : 1;
    prices = {input, config.usd_per_million_output_tokens(), input, input * write_factor};
  } else if (known != nullptr) {
    prices = known->prices;
  } else {
    return std::nullopt;
  }
  if (config.has_usd_per_million_cache_read_tokens()) prices.cache_read = config.usd_per_million_cache_read_tokens();
  if (config.has_usd_per_million_cache_write_tokens()) prices.cache_write = config.usd_per_million_cache_write_tokens();
  return prices;
}

v1::ChatDialect DialectOf(const v1::ModelConfig& config, const std::string& host, const KnownModel* known) {
  if (config.dialect() != v1::CHAT_DIALECT_UNSPECIFIED) return config.dialect();
  if (host == "openrouter.ai") return v1::CHAT_DIALECT_OPENROUTER;
  const bool openai = host.ends_with(".openai.com") || host.ends_with(".openai.azure.com") ||
                      (known != nullptr && known->api == v1::MODEL_API_OPENAI_CHAT);
  return openai ? v1::CHAT_DIALECT_OPENAI : v1::CHAT_DIALECT_COMPATIBLE;
}

}  // namespace

absl::StatusOr<ModelSettings> ResolveModel(const std::string& name, const v1::ModelConfig& config,
                                           const Environment& environment) {
  const std::string place = absl::StrCat("models[", Shorten(name, 60), "]");
  RETURN_IF_ERROR(CheckNumbers(config, place));
  const Vendor& vendor = config.api() == v1::MODEL_API_ANTHROPIC ? kAnthropicVendor : kOpenAiVendor;
  const std::string moved_url = environment(vendor.url_variable);
  const absl::StatusOr<Url> usual = ParseBaseUrl(moved_url.empty() ? vendor.url : moved_url, vendor.url_variable);
  ASSIGN_OR_RETURN(const Url url, config.has_base_url() ? ParseBaseUrl(config.base_url(), place + ".baseUrl") : usual);

  // The vendor's key goes only where the vendor's own SDK would send it.
  std::string key_variable = config.api_key_env();
  if (key_variable.empty() && usual.ok() && url.Origin() == usual->Origin()) key_variable = vendor.key_variable;
  const std::string key(absl::StripAsciiWhitespace(key_variable.empty() ? "" : environment(key_variable)));
  // The name is not quoted, in case the key itself was written there.
  if (key.empty() && !config.api_key_env().empty())
    return Invalid(place + ".apiKeyEnv names a variable that is not set");

  const std::string& model = config.model().empty() ? name : config.model();
  const KnownModel* known = FindKnownModel(model);
  const std::optional<Prices> prices = PricesOf(config, known);
  if (!prices) {
    return Error(code::kModelNotAvailable, absl::StrCat("the model ", Quote(name),
                                                        " has no price: set usdPerMillionInputTokens and "
                                                        "usdPerMillionOutputTokens in ",
                                                        place, " of the configuration (0 for a free one)"));
  }
  if (key.empty() && url.text == vendor.url) {
    return Error(code::kModelNotAvailable, absl::StrCat("the model ", Quote(name), " has no key: set ",
                                                        vendor.key_variable, " or ", place, ".apiKeyEnv"));
  }
  return ModelSettings{
      .name = name,
      .api = vendor.api,
      .dialect = DialectOf(config, url.server.host, known),
      .base_url = url.text,
      .model = model,
      .key = key,
      .prices = *prices,
      .max_output_tokens = config.has_max_output_tokens() ? config.max_output_tokens() : kDefaultMaxOutputTokens,
      .vision = config.has_vision() ? config.vision() : known != nullptr,
      .reasoning_effort = config.reasoning_effort(),
  };
}

}  // namespace browserd
