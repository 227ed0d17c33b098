#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <string_view>

// JSON Schema's `pattern` and `format`. Every test takes time in proportion to the text.
namespace browserd {

using TextTest = std::function<bool(std::string_view)>;

// Takes JavaScript's syntax as far as RE2 can follow it, and look-aheads right after a leading ^. Fails with
// `invalid_argument`.
absl::StatusOr<TextTest> CompilePattern(std::string_view pattern);

// Empty for a format that is not known.
TextTest FormatTest(std::string_view format);

}  // namespace browserd
