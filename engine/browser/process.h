#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace browserd {

// What a new profile starts with: the bytes of each file, by its path in the profile, which is also Chromium's home.
using HomeFiles = std::map<std::filesystem::path, std::string>;

// Arguments or variables as exec takes them.
std::vector<char*> Pointers(std::vector<std::string>& strings);

// A Chromium process group and its profile. It never runs as root, and gets none of our environment's
// secrets or descriptors.
class Process {
 public:
  // Call on a thread that lasts as long as the server: the child is killed when that thread ends.
  // With `lasting_profile` it is a person's Chrome: it keeps that folder, and gets their screen, language and keyring.
  static absl::StatusOr<std::unique_ptr<Process>> Start(const std::string& program, std::vector<std::string> flags,
                                                        const std::filesystem::path& lasting_profile = {},
                                                        const HomeFiles& home = {});

  // Deletes the profiles of servers that were killed.
  static void SweepProfiles();

  Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // Kills the group, waits for it, and deletes a profile that does not last. Blocks for some milliseconds.
  ~Process();

  void Kill() const;
  bool running() const;
  // Lowers the priority of every process of the group, and of those that they start.
  void GiveWay() const;

  // Whether `pid` is in this process group.
  bool Owns(pid_t pid) const;

  // Our ends of the debugging pipe and of the process's stderr. The caller closes them.
  int pipe() const { return pipe_; }
  int output() const { return output_; }

  const std::filesystem::path& profile() const { return profile_; }

 private:
  absl::Status MakeProfile();
  absl::Status TakeProfile(const std::filesystem::path& folder);

  pid_t pid_ = 0;
  int pipe_ = -1;
  int output_ = -1;
  // Locked while the profile is in use, which tells a sweep to leave it.
  int profile_lock_ = -1;
  std::filesystem::path profile_;
  bool profile_lasts_ = false;
};

}  // namespace browserd
