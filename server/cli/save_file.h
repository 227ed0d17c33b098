#pragma once

#include <absl/status/status.h>

#include <string>

namespace browserd::cli {

// A private file can be read by its owner alone, from before its first byte. Fails with reason `not_saved`.
absl::Status SaveFile(const std::string& path, std::string_view bytes, bool is_private);

}  // namespace browserd::cli
