#pragma once

#include <absl/status/statusor.h>

#include <string>

namespace browserd::cli {

// Asks on a terminal, without showing what is typed. Otherwise takes all of the standard input, less a byte-order mark
// and one line end.
absl::StatusOr<std::string> ReadPassword();

}  // namespace browserd::cli
