#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/session/session.h"

namespace browserd {

struct ScreencastFrame {
  std::string image;
  // Seconds since 1970.
  double timestamp = 0;
};

// Pictures of a session's active tab, for as long as this exists. It keeps only the newest, and does not keep the
// session open.
class Screencast {
 public:
  // `params` are those of Page.startScreencast.
  Screencast(const std::shared_ptr<Session>& session, Json params);
  Screencast(const Screencast&) = delete;
  Screencast& operator=(const Screencast&) = delete;
  ~Screencast();

  Task<ScreencastFrame> Next(const Call& call);

 private:
  void Follow(const Tabs& tabs);
  void Leave();

  Json params_;
  std::shared_ptr<cdp::Channel> channel_;
  Json newest_;
  Signal<> arrived_;
  Subscription to_tabs_;
  Subscription to_frames_;
};

}  // namespace browserd
