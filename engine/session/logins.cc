#include "engine/session/logins.h"

#include <absl/strings/str_cat.h>

#include "policy/domain_list.h"
#include "policy/url.h"

namespace browserd {
namespace {

constexpr size_t kMaxOriginsSeen = 200;

absl::Status Excluded(std::string_view message) { return Error(code::kForbidden, message, "password_guard"); }

}  // namespace

std::string StorageOriginOf(Page& page, const Json& frame) {
  const absl::StatusOr<Url> url = ParsePageUrl(StringAt(frame, "securityOrigin"));
  if (!url.ok()) return "";
  const bool is_main = StringAt(frame, "id") == page.id();
  return is_main || DomainList::SiteOf(page.navigation().url()).Contains(url->server.host) ? url->Origin() : "";
}

Logins::Logins(Workspace& workspace)
    : to_pages_(workspace.events().Subscribe([this, &workspace](const PageEvent& event) {
        if (event.method != "Page.frameNavigated") return;
        if (const auto tab = workspace.tabs.Of(event.page))
          NoteOrigin(tab->window, StorageOriginOf(event.page, At(event.params, "frame")));
      })) {}

void Logins::NoteOrigin(const std::shared_ptr<Lease>& window, std::string origin) {
  if (origin.empty()) return;
  std::erase_if(seen_, [&](const auto& known) { return known.second == origin && known.first.lock() == window; });
  if (seen_.size() == kMaxOriginsSeen) seen_.erase(seen_.begin());
  seen_.emplace_back(window, std::move(origin));
}

std::set<std::string> Logins::OriginsSeenIn(const Lease& window) const {
  std::set<std::string> origins;
  for (const auto& [where, origin] : seen_) {
    if (where.lock().get() == &window) origins.insert(origin);
  }
  return origins;
}

absl::Status Logins::CheckNoPassword(std::string_view means) const {
  if (passwords_.empty()) return absl::OkStatus();
  return Excluded(absl::StrCat("this session has entered a stored password, which ", means,
                               " could read; save its state and load that in a new session"));
}

absl::Status Logins::AllowExposing(std::string_view means) {
  RETURN_IF_ERROR(CheckNoPassword(means));
  if (exposed_by_.empty()) exposed_by_ = means;
  return absl::OkStatus();
}

absl::Status Logins::CheckUnexposed() const {
  if (exposed_by_.empty()) return absl::OkStatus();
  return Excluded(absl::StrCat("this session has used ", exposed_by_,
                               ", which could read a stored password; log in from a new session"));
}

absl::Status Logins::NotePassword(const std::string& origin, const std::string& password) {
  RETURN_IF_ERROR(CheckUnexposed());
  RETURN_IF_ERROR(password_masks_.AddPassword(password));
  passwords_[origin].insert(password);
  held_ = true;
  return absl::OkStatus();
}

}  // namespace browserd
