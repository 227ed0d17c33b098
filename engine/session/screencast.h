#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/session/session.h"

namespace browserd {

struct ScreencastFrame {
  std::string image;
  // Seconds since 1970.
  double timestamp = 0;
  // Of what it shows, in CSS pixels.
  double width = 0;
  double height = 0;
  // In place of a picture: the page shows a secret, and no more come until it has stopped doing so.
  bool withheld = false;
};

// Pictures of a session's active tab, for as long as this exists. It keeps only the newest, and does not keep the
// session open.
class Screencast {
 public:
  // What no picture may show. A frame cannot be masked as a screenshot is, so it is left out.
  enum class Hiding : uint8_t { kPasswords, kPasswordsAndVariables };

  // `params` are those of Page.startScreencast. A tab has only one screencast, so all get what the newest that has any
  // params asks for.
  Screencast(const std::shared_ptr<Session>& session, Hiding hiding, Json params = nullptr);
  Screencast(const Screencast&) = delete;
  Screencast& operator=(const Screencast&) = delete;
  ~Screencast();

  Task<ScreencastFrame> Next(const Call& call);

 private:
  enum class Sight : uint8_t { kClear, kSecret, kUnknown };

  bool HasSecrets() const;
  asio::awaitable<Sight> Look(const Call& call) const;

  std::weak_ptr<Session> session_;
  Hiding hiding_;
  Json params_;
  std::shared_ptr<Camera> camera_;
  std::shared_ptr<const Json> seen_;
  // Whether the page showed no secret when it was last looked at, and nothing has acted on it since.
  bool undisturbed_ = false;
  bool withholding_ = false;
  std::vector<Subscription> to_disturbances_;
};

}  // namespace browserd
