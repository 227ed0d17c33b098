#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/page/page.h"
#include "policy/domain_list.h"

namespace browserd {

// Stands in for our proxy and our disk, where a browser is not ours.
class RemoteTraffic : public std::enable_shared_from_this<RemoteTraffic> {
 public:
  virtual ~RemoteTraffic() = default;

  // Lets a paused request go on with `changes`, or refuses it.
  virtual void Pass(const PageEvent& paused, Json changes) = 0;

  // Takes the body of a paused response that is a download, which then begins with `headers`.
  virtual void Catch(const PageEvent& paused, Json headers) = 0;
};

// Changes or answers a session's requests before they reach the proxy, which still has the last word on the rest.
// After any change, give the pages Setup() again.
struct Interceptor {
  using Headers = std::map<std::string, std::string>;

  struct Mock {
    std::string pattern;
    // In lower case; empty for all.
    std::set<std::string> resource_types;
    bool abort = false;
    std::optional<std::string> body;
    int status = 200;
    std::string content_type;
  };

  struct Credentials {
    std::string username;
    std::string password;
  };

  // Pauses only the requests that something here may want.
  PageSetup Setup() const;

  // Lets an origin that the caller has named get the session's headers and credentials. Gives its own headers.
  Headers& NameOrigin(const std::string& origin);

  // `remote` is null for a browser of ours.
  void OnEvent(const PageEvent& event, RemoteTraffic* remote);

  // Fails with `blocked_domain` for a page that is outside the fence.
  absl::Status CheckFence(std::string_view url) const;

  // The browser is not ours, so every request and every document's response is paused.
  bool is_remote = false;
  // If it is not empty, tabs open only these hosts. The latest refusal is kept for the command that caused it.
  DomainList fence;
  absl::Status fence_refusal;
  // The last that matches decides.
  std::vector<Mock> mocks;
  // The origins that the caller has named, each with its own headers. Only they get `headers` and `credentials`.
  std::map<std::string, Headers> origins;
  Headers headers;
  std::optional<Credentials> credentials;
  // While set, this tab's next document is made a download, and one that fails leaves the page as it is.
  std::string downloading_tab;
  // The HTTP status that kept it from being one.
  int refused_download_status = 0;
  // While set, it is offered every document's request. If it gives true, it hands the event to `resume` later.
  using Resume = std::function<void(const PageEvent&)>;
  std::function<bool(const PageEvent&, Resume resume)> delay;

 private:
  void OnRequest(const PageEvent& event, RemoteTraffic* remote);
  void OnResponse(const PageEvent& event, RemoteTraffic* remote);
  void OnChallenge(const PageEvent& event);

  std::set<std::string> challenged_;
};

}  // namespace browserd
