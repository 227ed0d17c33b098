#include "engine/store/data_folder.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "engine/base/environment.h"
#include "engine/base/random.h"

namespace browserd {
namespace {

namespace fs = std::filesystem;

absl::Status Unusable(const fs::path& path, std::string_view why) {
  return Error(code::kStoreUnavailable, absl::StrCat("cannot use ", path.string(), ": ", why,
                                                     "; mend that, or name another folder with --data-dir"));
}

absl::Status Unusable(const fs::path& path) { return Unusable(path, std::generic_category().message(errno)); }

absl::Status MakePrivateFolder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  return mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST ? absl::OkStatus() : Unusable(folder);
}

// After a crash at any point, `file` is either whole or absent.
absl::Status WriteWhole(const fs::path& file, std::string_view bytes) {
  const std::string partial = file.string() + ".partial";
  const int descriptor = open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (descriptor < 0) return Unusable(file);
  const absl::Cleanup tidy = [&] {
    close(descriptor);
    unlink(partial.c_str());
  };
  errno = ENOSPC;  // A short write sets none.
  const bool done = write(descriptor, bytes.data(), bytes.size()) == std::ssize(bytes) && fsync(descriptor) == 0 &&
                    rename(partial.c_str(), file.c_str()) == 0;
  return done ? absl::OkStatus() : Unusable(file);
}

}  // namespace

absl::StatusOr<fs::path> DataFolder(const std::string& named) {
  if (!named.empty()) return (fs::path(named) / "").parent_path();
  if (const fs::path data = ProcessEnvironment("XDG_DATA_HOME"); data.is_absolute()) return data / "browserd";
  if (const fs::path home = ProcessEnvironment("HOME"); !home.empty()) return home / ".local/share/browserd";
  return Error(code::kStoreUnavailable, "there is no data folder, because HOME is not set; name one with --data-dir");
}

absl::Status MakePrivateFile(const fs::path& file) {
  RETURN_IF_ERROR(MakePrivateFolder(file.parent_path()));
  // Only a new file is opened, because closing one drops every lock that this process holds on it.
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return errno == EEXIST ? absl::OkStatus() : Unusable(file);
  close(descriptor);
  return absl::OkStatus();
}

absl::StatusOr<Sealer> FolderKey(const fs::path& folder) {
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  const fs::path file = folder / "secret.key";
  if (access(file.c_str(), F_OK) != 0) {
    const int lock = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) return Unusable(folder);
    const absl::Cleanup unlock = [lock] { close(lock); };
    // Processes that start together must end up with one key.
    if (flock(lock, LOCK_EX) != 0) return Unusable(folder);
    if (access(file.c_str(), F_OK) != 0) RETURN_IF_ERROR(WriteWhole(file, MakeSecretKey() + "\n"));
    fsync(lock);
  }
  std::ifstream input(file);
  if (!input) return Unusable(file);
  std::string text(256, '\0');
  text.resize(input.read(text.data(), std::ssize(text)).gcount());
  absl::StatusOr<Sealer> sealer = Sealer::FromBase64(text);
  if (!sealer.ok()) return Unusable(file, "it does not hold 32 bytes in base64");
  return sealer;
}

std::string MakeSecretKey() { return absl::Base64Escape(RandomBytes(32)); }

}  // namespace browserd
