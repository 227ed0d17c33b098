#include "server/cli/save_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/error.h"

namespace browserd::cli {

absl::Status SaveFile(const std::string& path, std::string_view bytes, bool is_private) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, is_private ? 0600 : 0666);
  struct stat existing{};
  bool ok = file >= 0 && fstat(file, &existing) == 0;
  if (ok && is_private && S_ISREG(existing.st_mode)) ok = fchmod(file, 0600) == 0;
  while (ok && !bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    ok = written >= 0 || errno == EINTR;
    if (written > 0) bytes.remove_prefix(written);
  }
  if (file >= 0 && close(file) != 0) ok = false;
  if (ok) return absl::OkStatus();
  return Error(code::kEngineError, absl::ErrnoToStatus(errno, "cannot write " + path).message(), "not_saved");
}

}  // namespace browserd::cli
