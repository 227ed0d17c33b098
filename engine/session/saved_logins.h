#pragma once

#include <optional>
#include <string>
#include <vector>

#include "browserd/v1/logins.pb.h"
#include "engine/store/vault.h"
#include "policy/login_state.h"

namespace browserd {

// What the vault keeps of one owner's logins. A bad name fails with `invalid_argument`, and an unknown one with
// `not_found`.
class SavedLogins {
 public:
  // What `persist` keeps for one browser.
  struct Persisted {
    // New whenever the record is made or replaced. A session saves only into the one that it started from, so what has
    // been deleted or erased does not come back.
    std::string generation;
    LoginState state;
  };

  struct Secret {
    v1::Credential credential;
    std::string password;
  };

  SavedLogins(Vault& vault, Owner owner) : vault_(vault), owner_(std::move(owner)) {}

  Task<LoginState> State(Call call, std::string name) const;
  Task<> PutState(Call call, std::string name, LoginState state) const;
  Task<std::vector<std::string>> StateNames(Call call) const;
  Task<bool> DeleteState(Call call, std::string name) const;

  // `browser` is empty for the one that has no name.
  Task<Persisted> PersistedFor(Call call, std::string browser) const;
  // The same, but makes an empty one if there is none.
  Task<Persisted> BeginPersisting(Call call, std::string browser) const;
  // Does nothing if the record is no longer of that generation.
  Task<> EditPersisted(Call call, std::string browser, std::string generation,
                       std::function<void(LoginState&)> edit) const;
  Task<> PutPersisted(Call call, std::string browser, LoginState state) const;
  Task<std::vector<std::string>> PersistedNames(Call call) const;
  Task<bool> DeletePersisted(Call call, std::string browser) const;

  Task<Secret> Credential(Call call, std::string name) const;
  // Gives the credential as it is stored.
  Task<v1::Credential> PutCredential(Call call, Secret secret) const;
  Task<std::vector<v1::Credential>> Credentials(Call call) const;
  Task<bool> DeleteCredential(Call call, std::string name) const;

 private:
  Vault& vault_;
  Owner owner_;
};

}  // namespace browserd
