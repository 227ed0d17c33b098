#pragma once

#include <memory>
#include <string>

#include "engine/commands/scope.h"

namespace browserd {

// Notes where a tab is before an action, in order to wait for wherever the action takes it.
class Aftermath {
 public:
  explicit Aftermath(const Scope& scope);

  // Fails if the tab was led to an error page or somewhere forbidden. Running out of time is no failure, because the
  // action did happen and must not be repeated.
  Task<> Await(Scope& scope) const;

 private:
  std::shared_ptr<Tab> tab_;
  int document_;
  std::string loader_;
};

}  // namespace browserd
