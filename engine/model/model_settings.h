#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>

#include "engine/base/environment.h"
#include "engine/model/api.h"

namespace browserd {

// ProcessEnvironment(), or what stands in for it.
using Environment = std::function<std::string(const std::string& name)>;

// What is assumed about an API when the configuration says nothing.
struct Vendor {
  v1::ModelApi api;
  const char* key_variable;
  const char* url_variable;
  const char* url;
  const char* default_model;
};

inline constexpr Vendor kOpenAiVendor{v1::MODEL_API_OPENAI_CHAT, "OPENAI_API_KEY", "OPENAI_BASE_URL",
                                      "https://api.openai.com/v1", "gpt-6.1-sol"};
inline constexpr Vendor kAnthropicVendor{v1::MODEL_API_ANTHROPIC, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL",
                                         "https://api.anthropic.com", "claude-sonnet-5-5"};

// Fails with `invalid_argument` for a bad value, and with `MODEL_NOT_AVAILABLE` for a missing price or vendor's key.
absl::StatusOr<ModelSettings> ResolveModel(const std::string& name, const v1::ModelConfig& config,
                                           const Environment& environment);

}  // namespace browserd
