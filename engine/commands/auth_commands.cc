// Using stored credentials.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "engine/commands/clearance.h"
#include "engine/commands/handlers.h"
#include "engine/commands/logging_in.h"
#include "engine/commands/opening.h"
#include "engine/commands/password_guard.h"
#include "engine/commands/states.h"
#include "engine/session/loading.h"
#include "engine/session/logins.h"
#include "engine/session/persistence.h"
#include "policy/proto_json.h"
#include "policy/text.h"

namespace browserd {
namespace {

bool MayUse(const BrowserProfile& browser, const std::string& name) {
  const auto& listed = browser.settings.credentials();
  return std::ranges::contains(listed, name) || std::ranges::contains(listed, "*");
}

Task<SavedLogins::Secret> Find(Scope& scope, const std::string& name) {
  if (name.empty()) co_return Invalid("name is required");
  if (!MayUse(*scope.browser, name)) {
    co_return Error(code::kForbidden, absl::StrCat("this browser's `credentials` does not list ", Quote(name)),
                    "credential_not_allowed");
  }
  co_return co_await SavedLogins(scope.sessions.vault(), scope.owner).Credential(scope.call, name);
}

// An approval is void if the credential has been replaced by one for another place or account.
absl::Status ClearLogin(Scope& scope, const v1::Credential& credential, const Url& url) {
  const std::string as = credential.username().empty() ? "" : absl::StrCat(" as ", Quote(credential.username()));
  const Input input{Input::Kind::kLogin, absl::StrCat("log in", as, " at"), url.text};
  return Clear(scope, input, scope.page().main_frame(), {{"fingerprint", DumpJson(ToJson(credential))}}).status();
}

Task<v1::AuthResult> LogInWith(Scope& scope, const std::string& name) {
  CO_RETURN_IF_ERROR(RefuseOnDesktop(scope, "a stored password"));
  CO_RETURN_IF_ERROR(scope.session().RefuseAfterFallback("a stored password"));
  CO_ASSIGN_OR_RETURN(const SavedLogins::Secret secret, co_await Find(scope, name));
  CO_RETURN_IF_ERROR(scope.session().logins().CheckUnexposed());
  CO_ASSIGN_OR_RETURN(const Url url, CheckUrl(scope, secret.credential.url()));
  CO_RETURN_IF_ERROR(ClearLogin(scope, secret.credential, url));
  scope.cleared_whole = true;
  scope.approved.reset();
  const absl::Cleanup hold_again = [&] { scope.cleared_whole = false; };

  // The form must be as the site sends it, and a URL with a fragment could leave the present document in place.
  if (url.text.contains('#'))
    CO_RETURN_IF_ERROR(co_await OpenUrl(scope.call, scope.page(), scope.tab->window->route(), "about:blank"));
  if (!scope.for_model) scope.workspace().interceptor.NameOrigin(url.Origin());
  CO_ASSIGN_OR_RETURN(const v1::NavigateResult page, co_await OpenPage(scope, url));
  absl::StatusOr<v1::AuthResult> result = co_await LogIn(scope, secret);
  // Now, because a screencast or a log's screenshot does not wait for the next command.
  std::ignore = co_await WipePasswords(scope);
  if (ReasonOf(result.status()) == "no_login_form" && page.blocked() && !page.login_required()) {
    co_return WithMessage(result.status(), absl::StrCat("the login page shows no form. ", page.blocker_guidance()));
  }
  CO_RETURN_IF_ERROR(result);
  result->set_name(name);
  const absl::Status saved = co_await AwaitSaved(scope.call, scope.open_session);
  if (!saved.ok()) co_return WithContext(saved, "the login form was accepted");
  co_return result;
}

Task<v1::AuthResult> Auth(Scope& scope, const v1::Auth& args) {
  if (args.action() == v1::Auth::ACTION_LOGIN) co_return co_await LogInWith(scope, args.name());
  v1::AuthResult result;
  if (args.action() == v1::Auth::ACTION_SHOW) {
    CO_ASSIGN_OR_RETURN(const SavedLogins::Secret secret, co_await Find(scope, args.name()));
    result.set_name(args.name());
    *result.add_credentials() = secret.credential;
    co_return result;
  }
  CO_ASSIGN_OR_RETURN(const auto all,
                      co_await SavedLogins(scope.sessions.vault(), scope.owner).Credentials(scope.call));
  for (const v1::Credential& credential : all) {
    if (MayUse(*scope.browser, credential.name())) *result.add_credentials() = credential;
  }
  co_return result;
}

}  // namespace

void AddAuthCommands(Handlers& handlers) { handlers.Add(Auth); }

}  // namespace browserd
