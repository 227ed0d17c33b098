#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/error.h"

namespace browserd {

// Authenticated encryption under the server's secret key. Thread-safe.
class Sealer {
 public:
  // From 32 bytes in base64. Fails with `invalid_argument`, without quoting them.
  static absl::StatusOr<Sealer> FromBase64(std::string_view key);

  // What is sealed for one `purpose` opens for no other, so a value cannot be moved to another owner or use.
  std::string Seal(std::string_view purpose, std::string_view plain) const;
  // Nothing if it was changed, or sealed with another key or purpose.
  std::optional<std::string> Open(std::string_view purpose, std::string_view sealed) const;

  // A name for `text`, in hex, that is the same on every replica and tells nothing to someone without the key.
  std::string Digest(std::string_view text) const;

 private:
  explicit Sealer(std::string key) : key_(std::move(key)) {}

  std::string key_;
};

}  // namespace browserd
