#pragma once

#include <string>

#include "engine/commands/scope.h"

namespace browserd {

// The model's part in the commands that have one. Each adds what it spends to the scope.
class Assistant {
 public:
  virtual ~Assistant() = default;

  virtual Task<v1::ExtractResult> Extract(Scope& scope, const v1::Extract& args) = 0;

  // The actions that fit an instruction, best first.
  virtual Task<v1::ObserveResult> Observe(Scope& scope, const v1::Observe& args) = 0;

  // The actions that carry an instruction out, in order, or `not_found`. `variable_names` may be used in their values.
  virtual Task<std::vector<v1::Act>> Plan(Scope& scope, const v1::Act& args, const std::string& variable_names) = 0;
};

}  // namespace browserd
