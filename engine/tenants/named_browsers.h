#pragma once

#include "browserd/v1/management.pb.h"
#include "engine/store/vault.h"
#include "engine/tenants/tenants.h"

namespace browserd {

// Each agent's browsers: those of the configuration, and those that it has put in the store. A stored one is narrowed
// from its base whenever it is used, so it follows the configuration. Use only on the loop's thread.
class NamedBrowsers {
 public:
  struct Found {
    std::shared_ptr<const BrowserProfile> profile;
    // Null for a configured browser.
    std::shared_ptr<const BrowserProfile> base;
  };

  NamedBrowsers(const Tenants& tenants, Vault& vault) : tenants_(tenants), vault_(vault) {}

  // Brings what Find() knows of one browser up to date. While the store is down, what was last seen stands.
  Task<> Refresh(Call call, std::string agent, std::string name);
  // An empty name means the default. Fails with `BROWSER_PROFILE_NOT_FOUND`, `BROWSER_DISABLED`, or as Narrow() does.
  absl::StatusOr<Found> Find(const std::string& agent, const std::string& name) const;

  Task<v1::NamedBrowser> Put(Call call, std::string agent, v1::PutBrowserRequest request);
  Task<v1::ListBrowsersResponse> List(Call call, std::string agent);
  Task<bool> Delete(Call call, std::string agent, std::string name);

 private:
  absl::StatusOr<Found> Build(const std::string& agent, const v1::PutBrowserRequest& stored) const;
  bool IsConfigured(const std::string& agent, const std::string& name) const;
  absl::Status CheckNotConfigured(const std::string& agent, const std::string& name) const;
  absl::StatusOr<v1::PutBrowserRequest> Unseal(const std::string& agent, const std::string& sealed) const;

  const Tenants& tenants_;
  Vault& vault_;
  // By agent and name.
  std::map<std::pair<std::string, std::string>, v1::PutBrowserRequest> last_seen_;
};

}  // namespace browserd
