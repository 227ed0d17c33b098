#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "engine/browser/process.h"

namespace browserd {

// The files that make Chromium trust the certificates of a PEM file besides its own. It reads them from an NSS
// database in its home folder, which only NSS's `certutil` can make. An empty path gives none. Blocks.
absl::StatusOr<HomeFiles> TrustAuthorities(const std::string& pem_path);

}  // namespace browserd
