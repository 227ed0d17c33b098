#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <cstdint>
#include <string>

// What the pool needs to know of the machine.
namespace browserd {

inline constexpr int64_t kMegabyte = int64_t{1} << 20U;

// `configured`, or the best Chromium on PATH. Fails with `BROWSER_WORKER_NOT_CONFIGURED`.
absl::StatusOr<std::string> FindChromium(const std::string& configured);

// The machine's memory or the container's limit, whichever is less.
int64_t MemoryLimit();

// The resident memory that a process does not share; 0 if it has ended.
int64_t PrivateMemoryOf(pid_t pid);

// All the memory that a process has ever touched afresh, going by its page faults; 0 if it has ended.
int64_t MemoryTouchedBy(pid_t pid);

// Whether /dev/shm is too small for Chromium, as it is by default in containers.
bool SharedMemoryIsSmall();

}  // namespace browserd
