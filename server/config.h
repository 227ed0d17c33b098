#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "browserd/v1/config.pb.h"
#include "policy/json.h"

namespace browserd {

inline constexpr size_t kMaxJsonFileBytes = size_t{16} << 20U;

// Each fails with `invalid_argument` and names the file.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes);
absl::StatusOr<Json> ReadJsonFile(const std::string& path);

// The file at `path`, if one is named, under the flags' values and over the defaults.
absl::StatusOr<v1::Config> LoadConfig(const std::string& path, const v1::Config& flags);

}  // namespace browserd
