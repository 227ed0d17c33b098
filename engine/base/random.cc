#include "engine/base/random.h"

#include <absl/log/check.h>
#include <absl/strings/escaping.h>
#include <openssl/rand.h>

namespace browserd {

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  CHECK(RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(count)) == 1);
  return bytes;
}

std::string RandomToken(size_t bytes) { return absl::BytesToHexString(RandomBytes(bytes)); }

}  // namespace browserd
