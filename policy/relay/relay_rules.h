#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "policy/json.h"

namespace browserd {

// What a server may do with a person's Chrome. The server is not trusted: whatever is not listed is refused.

// What one channel has to its name.
struct RelayScope {
  // Its cookie jar began empty, so nothing in it is the person's.
  bool own_jar = false;
  // The target ids of its tabs.
  std::set<std::string> tabs;
  // The hosts that those tabs have shown.
  std::set<std::string> hosts;
};

enum class Addressee : uint8_t { kBrowser, kPage };

// The parameters that the command goes on with. Fails with `unsupported` for a method that is never relayed, and with
// `permission_denied` for this use of one.
absl::StatusOr<Json> VetCommand(const RelayScope& scope, Addressee to, std::string_view method, Json params);

// Takes what the channel may not see out of a command's result.
void VetResult(const RelayScope& scope, std::string_view method, Json& result);

// The same for a page's event. False if it is not to be relayed at all.
bool VetEvent(std::string_view method, Json& params);

// Whether a document at this URL is the web's, and so may be driven.
bool MayDrive(std::string_view url);

// Whether the URL is plainly the machine's or the browser's own. Unlike the above it passes "mailto:" and the like,
// whose navigations begin but leave the page as it is.
bool IsLocalUrl(std::string_view url);

}  // namespace browserd
