#pragma once

#include <cstdint>
#include <string>

#include "policy/json.h"

namespace browserd {

// One fresh request for JSON. The parts are sent in this order, so that the stable ones can be cached.
struct Prompt {
  // The same for every task.
  std::string instructions;
  // The same for every step of one task.
  std::string stable_context;
  std::string turn;
  // Optional. Left out for a model that sees no images.
  std::string image_jpeg;
  // The model is shown properties in the order of `required`, and writes them in that order.
  Json schema;
};

struct ModelAnswer {
  enum Ending : uint8_t { kComplete, kCutOff, kRefused };

  // Not yet checked against the schema.
  std::string text;
  Ending ending = kComplete;
  std::string refusal;
};

}  // namespace browserd
