#pragma once

#include <functional>
#include <map>
#include <string>

#include "server/setup.h"

namespace browserd {

// Notices changes to the configuration, key files and certificates, and has them applied. A bad one is logged, and
// what was in force stays.
class Reloader {
 public:
  using Apply = std::function<absl::Status(const Setup&)>;

  Reloader(const Setup& in_force, std::string config_path, v1::Config flags, Apply apply);

  // A change counts once two calls in a row have seen it, so that a file is not taken half written.
  void Poll();

 private:
  // Reads the files, which costs far less than parsing them.
  bool FilesChanged();
  void Watch(const v1::Config& config);
  absl::Status Take(Setup changed);

  Setup in_force_;
  absl::StatusOr<Setup> seen_;
  bool settled_ = true;
  std::string config_path_;
  v1::Config flags_;
  // What each held when it was last read.
  std::map<std::string, absl::StatusOr<std::string>> files_;
  Apply apply_;
};

}  // namespace browserd
