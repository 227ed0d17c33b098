#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <vector>

#include "policy/json.h"

namespace browserd {

// A caller's JSON Schema, of draft 7 to 2020-12. docs/models.md lists the keywords and limits. Copies are cheap, and
// safe to use on any thread.
class JsonSchema {
 public:
  // Fails with `invalid_argument` for anything that could not be checked, naming it.
  static absl::StatusOr<JsonSchema> Compile(const Json& schema);

  // Empty if `value` fits. Otherwise a few short lines such as "$.items[2].price: must be of type number".
  std::vector<std::string> Violations(const Json& value) const;

 private:
  struct Compiled;
  explicit JsonSchema(std::shared_ptr<const Compiled> compiled) : compiled_(std::move(compiled)) {}

  std::shared_ptr<const Compiled> compiled_;
};

// Puts `inner`, which must compile, at `at` in `outer`. What it refers to moves to the `$defs` of `outer`, the one
// place where every model API looks.
Json EmbedSchema(Json outer, const Json::json_pointer& at, const Json& inner);

}  // namespace browserd
