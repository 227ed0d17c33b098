#include "engine/browser/machine.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "engine/base/environment.h"
#include "policy/error.h"
#include "policy/text.h"

namespace browserd {
namespace {

namespace fs = std::filesystem;

bool IsProgram(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::string FindProgram(std::string_view name) {
  if (name.contains('/')) return IsProgram(name) ? fs::absolute(name) : "";
  for (const std::string_view folder : absl::StrSplit(ProcessEnvironment("PATH"), ':', absl::SkipEmpty())) {
    if (IsProgram(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
  }
  return "";
}

int64_t LimitIn(const fs::path& file) {
  int64_t bytes = 0;
  return std::ifstream(file) >> bytes ? bytes : INT64_MAX;
}

}  // namespace

absl::StatusOr<std::string> FindChromium(const std::string& configured) {
  if (!configured.empty()) {
    if (std::string program = FindProgram(configured); !program.empty()) return program;
    return Error(code::kNoChromium, absl::StrCat("there is no Chromium at ", Quote(configured)));
  }
  for (const char* name :
       {"chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser", "google-chrome"}) {
    if (std::string program = FindProgram(name); !program.empty()) return program;
  }
  return Error(code::kNoChromium,
               "no Chromium is on PATH: install chromium-headless-shell, or name one with --chromium");
}

int64_t MemoryLimit() {
  int64_t limit = std::min({sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), LimitIn("/sys/fs/cgroup/memory.max"),
                            LimitIn("/sys/fs/cgroup/memory/memory.limit_in_bytes")});
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (fs::path group = line.substr(4); !group.empty(); group = group.parent_path()) {
      limit = std::min(limit, LimitIn("/sys/fs/cgroup" / group / "memory.max"));
    }
  }
  return limit;
}

int64_t PrivateMemoryOf(pid_t pid) {
  int64_t size = 0;
  int64_t resident = 0;
  int64_t shared = 0;
  std::ifstream(absl::StrCat("/proc/", pid, "/statm")) >> size >> resident >> shared;
  return (resident - shared) * sysconf(_SC_PAGESIZE);
}

int64_t MemoryTouchedBy(pid_t pid) {
  constexpr size_t kMinorFaultsAfterName = 8;
  std::string line;
  std::getline(std::ifstream(absl::StrCat("/proc/", pid, "/stat")), line);
  const std::vector<std::string> fields = absl::StrSplit(line.substr(line.rfind(')') + 1), ' ');
  int64_t faults = 0;
  if (fields.size() <= kMinorFaultsAfterName || !absl::SimpleAtoi(fields[kMinorFaultsAfterName], &faults)) return 0;
  return faults * sysconf(_SC_PAGESIZE);
}

bool SharedMemoryIsSmall() {
  std::error_code error;
  return fs::space("/dev/shm", error).capacity < 512 * kMegabyte || error;
}

}  // namespace browserd
