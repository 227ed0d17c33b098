#include "engine/session/saved_logins.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "engine/base/random.h"
#include "policy/browser_profile.h"
#include "policy/text.h"
#include "policy/url.h"

namespace browserd {
namespace {

// No name can be this.
constexpr std::string_view kUnnamedBrowser = "-";

absl::Status CheckNameOf(std::string_view what, std::string_view name) {
  const absl::Status checked = CheckName(name);
  return checked.ok() ? checked : Invalid(absl::StrCat("the ", what, " name ", checked.message()));
}

absl::StatusOr<std::string> KeyOf(const std::string& browser) {
  if (browser.empty()) return std::string(kUnnamedBrowser);
  RETURN_IF_ERROR(CheckNameOf("browser", browser));
  return browser;
}

absl::Status Unknown(std::string_view what, std::string_view name) {
  return Error(code::kNoSuchThing, absl::StrCat("this user has no ", what, " ", Quote(name)));
}

absl::Status Unreadable() {
  return Error(code::kStoreUnavailable, "a stored login cannot be read; it has been left as it is", "unreadable");
}

absl::StatusOr<SavedLogins::Persisted> Decode(std::string bytes) {
  const absl::StatusOr<Json> json = ParseJson(std::move(bytes));
  if (!json.ok()) return Unreadable();
  SavedLogins::Persisted record{StringAt(*json, "generation"), LoginState::FromJson(*json)};
  record.state.DropExpired(CookieTimeNow());
  return record;
}

std::string Encode(const LoginState& state, const std::string& generation = RandomToken()) {
  Json json = state.ToJson();
  json["generation"] = generation;
  return DumpJson(json);
}

absl::Status CheckPassword(const std::string& password) {
  if (TrimPasted(password).empty()) return Invalid("the password is empty");
  if (std::ranges::any_of(password, absl::ascii_iscntrl)) return Invalid("the password must be one line of text");
  return Secrets().AddPassword(password);
}

}  // namespace

Task<LoginState> SavedLogins::State(Call call, std::string name) const {
  CO_RETURN_IF_ERROR(CheckNameOf("state", name));
  CO_ASSIGN_OR_RETURN(auto bytes, co_await vault_.Get(call, Drawer::kStates, owner_, name));
  if (!bytes) co_return Unknown("saved state called", name);
  CO_ASSIGN_OR_RETURN(Persisted record, Decode(*std::move(bytes)));
  co_return std::move(record.state);
}

Task<> SavedLogins::PutState(Call call, std::string name, LoginState state) const {
  CO_RETURN_IF_ERROR(CheckNameOf("state", name));
  co_return co_await vault_.Put(call, Drawer::kStates, owner_, name, Encode(state));
}

Task<std::vector<std::string>> SavedLogins::StateNames(Call call) const {
  CO_ASSIGN_OR_RETURN(auto names, co_await vault_.Names(call, Drawer::kStates, owner_));
  std::ranges::sort(names);
  co_return names;
}

Task<bool> SavedLogins::DeleteState(Call call, std::string name) const {
  CO_RETURN_IF_ERROR(CheckNameOf("state", name));
  co_return co_await vault_.Delete(call, Drawer::kStates, owner_, name);
}

Task<SavedLogins::Persisted> SavedLogins::PersistedFor(Call call, std::string browser) const {
  CO_ASSIGN_OR_RETURN(const std::string key, KeyOf(browser));
  CO_ASSIGN_OR_RETURN(auto bytes, co_await vault_.Get(call, Drawer::kPersisted, owner_, key));
  if (!bytes) co_return Unknown("logins kept for the browser", browser);
  co_return Decode(*std::move(bytes));
}

Task<SavedLogins::Persisted> SavedLogins::BeginPersisting(Call call, std::string browser) const {
  absl::StatusOr<Persisted> known = co_await PersistedFor(call, browser);
  if (!Is(known.status(), code::kNoSuchThing)) co_return known;
  CO_ASSIGN_OR_RETURN(const std::string key, KeyOf(browser));
  std::string bytes;
  const Vault::Edit begin = [&](const std::optional<std::string>& present) {
    return bytes = present.value_or(Encode({}));
  };
  CO_RETURN_IF_ERROR(co_await vault_.Update(call, Drawer::kPersisted, owner_, key, begin));
  co_return Decode(std::move(bytes));
}

Task<> SavedLogins::EditPersisted(Call call, std::string browser, std::string generation,
                                  std::function<void(LoginState&)> edit) const {
  CO_ASSIGN_OR_RETURN(const std::string key, KeyOf(browser));
  const Vault::Edit rewrite = [&](const std::optional<std::string>& present) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(Persisted record, present ? Decode(*present) : Persisted());
    if (record.generation != generation) return Unknown("logins kept for the browser", browser);
    edit(record.state);
    return Encode(record.state, generation);
  };
  const absl::Status saved = co_await vault_.Update(call, Drawer::kPersisted, owner_, key, rewrite);
  co_return Is(saved, code::kNoSuchThing) ? absl::OkStatus() : saved;
}

Task<> SavedLogins::PutPersisted(Call call, std::string browser, LoginState state) const {
  CO_ASSIGN_OR_RETURN(const std::string key, KeyOf(browser));
  co_return co_await vault_.Put(call, Drawer::kPersisted, owner_, key, Encode(state));
}

Task<std::vector<std::string>> SavedLogins::PersistedNames(Call call) const {
  CO_ASSIGN_OR_RETURN(auto names, co_await vault_.Names(call, Drawer::kPersisted, owner_));
  std::ranges::replace(names, kUnnamedBrowser, "");
  std::ranges::sort(names);
  co_return names;
}

Task<bool> SavedLogins::DeletePersisted(Call call, std::string browser) const {
  CO_ASSIGN_OR_RETURN(const std::string key, KeyOf(browser));
  co_return co_await vault_.Delete(call, Drawer::kPersisted, owner_, key);
}

Task<SavedLogins::Secret> SavedLogins::Credential(Call call, std::string name) const {
  CO_RETURN_IF_ERROR(CheckNameOf("credential", name));
  CO_ASSIGN_OR_RETURN(const auto bytes, co_await vault_.Get(call, Drawer::kCredentials, owner_, name));
  if (!bytes) co_return Unknown("credential called", name);
  v1::PutCredentialRequest record;
  if (!record.ParseFromString(*bytes)) co_return Unreadable();
  co_return Secret{record.credential(), record.password()};
}

Task<v1::Credential> SavedLogins::PutCredential(Call call, Secret secret) const {
  CO_RETURN_IF_ERROR(CheckNameOf("credential", secret.credential.name()));
  CO_RETURN_IF_ERROR(CheckPassword(secret.password));
  CO_ASSIGN_OR_RETURN(const Url url, ParsePageUrl(secret.credential.url()));
  secret.credential.set_url(url.text);
  v1::PutCredentialRequest record;
  *record.mutable_credential() = secret.credential;
  record.set_password(secret.password);
  CO_RETURN_IF_ERROR(
      co_await vault_.Put(call, Drawer::kCredentials, owner_, secret.credential.name(), record.SerializeAsString()));
  co_return secret.credential;
}

Task<std::vector<v1::Credential>> SavedLogins::Credentials(Call call) const {
  CO_ASSIGN_OR_RETURN(auto names, co_await vault_.Names(call, Drawer::kCredentials, owner_));
  std::ranges::sort(names);
  std::vector<v1::Credential> credentials;
  for (const std::string& name : names) {
    absl::StatusOr<Secret> secret = co_await Credential(call, name);
    if (Is(secret.status(), code::kNoSuchThing)) continue;
    CO_RETURN_IF_ERROR(secret);
    credentials.push_back(std::move(secret->credential));
  }
  co_return credentials;
}

Task<bool> SavedLogins::DeleteCredential(Call call, std::string name) const {
  CO_RETURN_IF_ERROR(CheckNameOf("credential", name));
  co_return co_await vault_.Delete(call, Drawer::kCredentials, owner_, name);
}

}  // namespace browserd
