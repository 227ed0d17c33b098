#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "browserd/v1/model_config.pb.h"

namespace browserd {

// The tokens of one call. No token is counted twice.
struct Usage {
  int64_t fresh_input = 0;
  int64_t cache_read = 0;
  int64_t cache_write = 0;
  int64_t output = 0;

  int64_t input() const { return fresh_input + cache_read + cache_write; }
};

// US dollars for a million tokens.
struct Prices {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;
  // A call with more input than `above` is dearer throughout.
  struct LongPrompt {
    int64_t above = std::numeric_limits<int64_t>::max();
    double input_factor = 1;
    double output_factor = 1;
  } long_prompt;

  double CostOf(const Usage& usage) const;

  // How many output tokens `usd` surely pays for after `input_tokens`, up to `wanted`. Negative if not even those.
  int64_t AffordableOutput(double usd, int64_t input_tokens, int64_t wanted) const;
};

struct KnownModel {
  std::string_view name;
  v1::ModelApi api;
  Prices prices;
};

std::span<const KnownModel> KnownModels();

// By exact name, because a newer model with a similar name can cost more. Null if it is not in the table.
const KnownModel* FindKnownModel(std::string_view name);

}  // namespace browserd
