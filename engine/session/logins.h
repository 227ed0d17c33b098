#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/session/workspace.h"
#include "policy/secrets.h"

namespace browserd {

class Keeper;

// What a session has been logged in with, and what follows from that.
class Logins {
 public:
  explicit Logins(Workspace& workspace);

  // Whether it has loaded a state, has `persist` or has used a credential. If so, it must stay on its browser.
  bool held() const { return held_; }
  void MarkHeld() { held_ = true; }

  // The origins whose storage a window's pages may have changed.
  std::set<std::string> OriginsSeenIn(const Lease& window) const;
  void NoteOrigin(const std::shared_ptr<Lease>& window, std::string origin);

  // Stored passwords exclude whatever could read one back, in either order. All fail with reason `password_guard`.
  absl::Status CheckNoPassword(std::string_view means) const;
  // The same, and notes that the session has used it.
  absl::Status AllowExposing(std::string_view means);
  absl::Status CheckUnexposed() const;

  // To be called before a page is given the password.
  absl::Status NotePassword(const std::string& origin, const std::string& password);
  // By the origin that was given them.
  const std::map<std::string, std::set<std::string>>& passwords() const { return passwords_; }
  const Secrets& password_masks() const { return password_masks_; }

  // Null without `persist`.
  std::shared_ptr<Keeper> keeper;
  // By origin: the sessionStorage that a tab is to get when it arrives there.
  std::map<std::string, Subscription> awaited_arrivals;

 private:
  bool held_ = false;
  // The latest last.
  std::vector<std::pair<std::weak_ptr<Lease>, std::string>> seen_;
  std::string exposed_by_;
  std::map<std::string, std::set<std::string>> passwords_;
  Secrets password_masks_;
  Subscription to_pages_;
};

// The origin of a frame that has just arrived in `page`, if it uses that origin's own storage; otherwise empty. A frame
// of another site than its page's gets storage that is set apart.
std::string StorageOriginOf(Page& page, const Json& frame);

}  // namespace browserd
