#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace browserd {

// A Chromium process group and its throw-away profile. It never runs as root, and gets none of our environment's
// secrets or descriptors.
class Process {
 public:
  // Call on a thread that lasts as long as the server: the child is killed when that thread ends.
  static absl::StatusOr<std::unique_ptr<Process>> Start(const std::string& program, std::vector<std::string> flags);

  // Deletes the profiles of servers that were killed.
  static void SweepProfiles();

  Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // Kills the group, waits for it, and deletes the profile. Blocks for some milliseconds.
  ~Process();

  void Kill() const;

  // Whether `pid` is in this process group.
  bool Owns(pid_t pid) const;

  // Our ends of the debugging pipe and of the process's stderr. The caller closes them.
  int pipe() const { return pipe_; }
  int output() const { return output_; }

  const std::filesystem::path& profile() const { return profile_; }

 private:
  pid_t pid_ = 0;
  int pipe_ = -1;
  int output_ = -1;
  // Locked while the profile is in use, which tells a sweep to leave it.
  int profile_lock_ = -1;
  std::filesystem::path profile_;
};

}  // namespace browserd
