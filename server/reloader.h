#pragma once

#include <functional>
#include <optional>

#include "server/setup.h"

namespace browserd {

// Notices changes to the configuration, key files and certificates, and has them applied. A bad one is logged, and
// what was in force stays.
class Reloader {
 public:
  using Read = std::function<absl::StatusOr<v1::Config>()>;
  using Apply = std::function<absl::Status(const Setup&)>;

  Reloader(Setup in_force, Read read, Apply apply)
      : in_force_(in_force), seen_(std::move(in_force)), read_(std::move(read)), apply_(std::move(apply)) {}

  // A change counts once two calls in a row have seen it, so that a file is not taken half written.
  void Poll();

 private:
  absl::Status Take(Setup changed);

  Setup in_force_;
  absl::StatusOr<Setup> seen_;
  bool settled_ = true;
  Read read_;
  Apply apply_;
};

}  // namespace browserd
