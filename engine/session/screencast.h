#pragma once

#include <memory>
#include <string>

#include "engine/session/session.h"

namespace browserd {

struct ScreencastFrame {
  std::string image;
  // Seconds since 1970.
  double timestamp = 0;
  // Of what it shows, in CSS pixels.
  double width = 0;
  double height = 0;
};

// Pictures of a session's active tab, for as long as this exists. It keeps only the newest, and does not keep the
// session open.
class Screencast {
 public:
  // `params` are those of Page.startScreencast. A tab has only one screencast, so all get what the newest that has any
  // params asks for.
  explicit Screencast(const std::shared_ptr<Session>& session, Json params = nullptr);
  Screencast(const Screencast&) = delete;
  Screencast& operator=(const Screencast&) = delete;
  ~Screencast();

  Task<ScreencastFrame> Next(const Call& call);

 private:
  Json params_;
  std::shared_ptr<Camera> camera_;
  std::shared_ptr<const Json> seen_;
};

}  // namespace browserd
