#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>

#include "policy/domain_list.h"

namespace browserd {

// Secrets that a model refers to as "%name%", each with the hosts whose fields it may be put in.
class Variables {
 public:
  void Add(const std::string& name, std::string value, DomainList hosts);

  // `text` with the values put in, for a field on `origin`. Fails with reason `variable_not_allowed`.
  absl::StatusOr<std::string> FillIn(std::string_view text, std::string_view origin) const;

  bool AreUsedIn(std::string_view text) const;

  // "%a%, %b%".
  std::string Names() const;

 private:
  struct Variable {
    std::string value;
    DomainList hosts;
  };
  std::map<std::string, Variable> by_placeholder_;
};

}  // namespace browserd
