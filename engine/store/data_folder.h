#pragma once

#include <filesystem>
#include <string>

#include "engine/store/sealer.h"

namespace browserd {

// `named`, or if that is empty the user's usual place. Fails with `store_unavailable` if there is none.
absl::StatusOr<std::filesystem::path> DataFolder(const std::string& named);

// Makes `file` and its folder, for their owner only, unless they exist. Fails with `store_unavailable`.
absl::Status MakePrivateFile(const std::filesystem::path& file);

// The key in the folder's `secret.key`, which is made the first time and never replaced. Fails with
// `store_unavailable`.
absl::StatusOr<Sealer> FolderKey(const std::filesystem::path& folder);

// A new key, in base64.
std::string MakeSecretKey();

}  // namespace browserd
