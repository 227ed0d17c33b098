#include "engine/commands/logging_in.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "engine/commands/element_actions.h"
#include "engine/page/content.h"
#include "engine/page/cookie_jar.h"
#include "engine/session/loading.h"
#include "engine/session/logins.h"
#include "policy/text.h"
#include "policy/url.h"

namespace browserd {
namespace {

// How long a loaded page gets to show its form.
constexpr Duration kFormPatience = 5s;
constexpr Duration kAnswerPatience = 15s;
constexpr Duration kLookInterval = 40ms;

struct Form {
  std::shared_ptr<Frame> frame;
  // As the page script's `findLoginForm` gives them.
  Json parts;

  bool has(std::string_view part) const { return parts.contains(part); }
};

// Leaves time to report what the page is like by then.
Instant LimitFor(const Call& call, Duration patience) {
  return call.now() + std::min(patience, call.remaining() * 3 / 4);
}

bool IsMoving(const absl::Status& status) {
  return ReasonOf(status) == kNavigated || ReasonOf(status) == "frame_detached";
}

absl::Status Failed(std::string_view message, std::string_view reason) {
  return Error(code::kEngineError, message, reason);
}

// How long a page must stay as it is before it is judged.
Duration PatienceWith(const Json& shown, bool same_document) {
  const bool decided = shown.contains("complaint") || FlagAt(shown, "asksMore") || FlagAt(shown, "offersLogout");
  if (!decided && (FlagAt(shown, "blank") || same_document)) return FlagAt(shown, "asksPassword") ? 3s : 1s;
  return decided ? 100ms : 400ms;
}

class Login {
 public:
  Login(Scope& scope, const SavedLogins::Secret& secret)
      : scope_(scope),
        call_(scope.call),
        credential_(secret.credential),
        password_(secret.password),
        origin_(OriginOf(credential_.url())) {}

  Task<v1::AuthResult> Run() {
    const bool has_username = !credential_.username().empty();
    CO_ASSIGN_OR_RETURN(Form form, co_await AwaitForm(has_username ? "username" : "password"));
    if (has_username && form.has("username")) CO_RETURN_IF_ERROR(co_await EnterUsername(form));
    if (!form.has("password")) {
      // The password has a step of its own.
      CO_RETURN_IF_ERROR(co_await Send(form, false));
      CO_ASSIGN_OR_RETURN(form, co_await AwaitForm("password"));
    } else if (!form.has("username") && !credential_.username_selector().empty()) {
      co_return Failed("nothing on the login page matches the credential's usernameSelector", "no_login_form");
    }
    CO_RETURN_IF_ERROR(co_await EnterPassword(form));

    CO_ASSIGN_OR_RETURN(const Json before, co_await form.frame->Run(call_, "loginAftermath"));
    CO_ASSIGN_OR_RETURN(const LoginState cookies, co_await ReadCookies(call_, scope_.tab->window->context()));
    const int document = scope_.page().navigation().document();
    CO_RETURN_IF_ERROR(co_await Send(form, true));
    const absl::StatusOr<Json> after = co_await AwaitAnswer(form, before, document);
    if (!after.ok()) co_return WithContext(after.status(), "the login form was sent, but its answer was not seen");
    co_return co_await Judge(before, *after, cookies);
  }

 private:
  Task<Form> FindForm() {
    Json wanted = {{"url", credential_.url()}};
    if (!credential_.username_selector().empty())
      wanted["username"] = Locator::Parse(credential_.username_selector()).query;
    if (!credential_.password_selector().empty())
      wanted["password"] = Locator::Parse(credential_.password_selector()).query;
    Form best;
    if (scope_.page().main_frame().origin() != origin_) co_return best;
    for (const auto& [id, frame] : std::map(scope_.page().frames().all())) {
      if (frame->origin() != origin_) continue;
      absl::StatusOr<Json> parts = co_await scope_.workspace().refs.Run(call_, frame, "findLoginForm", wanted);
      if (IsMoving(parts.status())) continue;
      CO_RETURN_IF_ERROR(parts);
      if (!best.has("password") && !parts->empty()) best = {frame, *std::move(parts)};
    }
    co_return best;
  }

  // Waits for the password field, or for the field `first`.
  Task<Form> AwaitForm(std::string_view first) {
    for (const Instant limit = LimitFor(call_, kFormPatience);;) {
      CO_RETURN_IF_ERROR(co_await AwaitPage());
      const bool busy = scope_.page().traffic().awaits_data();
      CO_ASSIGN_OR_RETURN(Form form, co_await FindForm());
      // A page that is still drawing may be about to add its password field.
      if (form.has("password") || (form.has(first) && (!busy || call_.now() >= limit))) co_return form;
      if (call_.now() >= limit) break;
      CO_RETURN_IF_ERROR(co_await call_.Sleep(kLookInterval));
    }
    if (const std::string& shown = scope_.page().main_frame().origin(); shown != origin_) {
      co_return Failed(absl::StrCat("the login page led to ", shown, ", and this credential is only for ", origin_),
                       "wrong_origin");
    }
    co_return Failed(absl::StrCat("the page at ", origin_,
                                  " shows no password field of its own. The session may be logged in "
                                  "already; if not, give the credential selectors"),
                     "no_login_form");
  }

  Task<> AwaitPage() {
    CO_RETURN_IF_ERROR(co_await AwaitLoad(call_, scope_.page(), v1::LOAD_STATE_DOMCONTENTLOADED, {}));
    co_return CheckArrival(scope_.page().navigation(), scope_.tab->window->route());
  }

  // A ref dies with its document, so no other page can get what is meant for this one.
  absl::StatusOr<Locator> Locate(const Form& form, std::string_view part) const {
    return scope_.Locate(absl::StrCat("@e", IntAt(form.parts, part)));
  }

  absl::Status CheckDestination(const Form& form) const {
    const std::string& action = StringAt(form.parts, "action");
    if (!IsWebUrl(action)) return absl::OkStatus();
    const Url url = ParsePageUrl(OriginOf(action)).value_or(Url());
    const bool is_weaker = origin_.starts_with("https:") && url.scheme != "https";
    if (DomainList::SiteOf(origin_).Contains(url.server.host) && !is_weaker) return absl::OkStatus();
    return Failed(absl::StrCat("the form would send the login to ", OriginOf(action),
                               ", and this credential is only for ", origin_),
                  "wrong_origin");
  }

  // Afterwards `form` is as the page then has it, since it may have drawn the form anew.
  Task<> EnterUsername(Form& form) {
    CO_RETURN_IF_ERROR(CheckDestination(form));
    CO_ASSIGN_OR_RETURN(const Locator field, Locate(form, "username"));
    CO_RETURN_IF_ERROR(co_await FillIn(scope_, field, credential_.username()));
    CO_ASSIGN_OR_RETURN(form, co_await AwaitForm("username"));
    co_return absl::OkStatus();
  }

  Task<> EnterPassword(const Form& form) {
    CO_RETURN_IF_ERROR(CheckDestination(form));
    CO_RETURN_IF_ERROR(scope_.session().logins().NotePassword(origin_, password_));
    CO_RETURN_IF_ERROR(scope_.session().secrets().AddPassword(password_));
    CO_ASSIGN_OR_RETURN(const Locator field, Locate(form, "password"));
    CO_RETURN_IF_ERROR(co_await field.frame->Run(call_, "enterPassword",
                                                 {{"locator", field.query}, {"origin", origin_}, {"text", password_}}));
    // A button may be enabled only once the page has seen the input.
    co_return co_await field.frame->AwaitIdle(call_);
  }

  Task<> Send(const Form& form, bool is_last_step) {
    if (is_last_step && !credential_.submit_selector().empty()) {
      Locator button = Locator::Parse(credential_.submit_selector());
      button.frame = form.frame;
      const absl::Status clicked = (co_await ClickOn(scope_, button)).status();
      co_return ReasonOf(clicked) == "not_found" ? Failed(clicked.message(), "no_login_form") : clicked;
    }
    if (!form.has("button")) co_return co_await PressKey(scope_, nullptr, "Enter");
    CO_ASSIGN_OR_RETURN(const Locator button, Locate(form, "button"));
    co_return (co_await ClickOn(scope_, button)).status();
  }

  // What the page shows once it has stopped changing.
  Task<Json> AwaitAnswer(const Form& form, const Json& before, int document) {
    const Instant limit = LimitFor(call_, kAnswerPatience);
    Json shown;
    for (Instant still_since = call_.now();;) {
      CO_RETURN_IF_ERROR(co_await AwaitPage());
      Page& page = scope_.page();
      const std::shared_ptr<Frame> frame = form.frame->detached() ? page.frames().main() : form.frame;
      absl::StatusOr<Json> look = co_await frame->Run(call_, "loginAftermath");
      if (!IsMoving(look.status())) CO_RETURN_IF_ERROR(look);
      // Words that were there beforehand are no answer.
      if (look.ok() && At(*look, "complaint") == At(before, "complaint")) look->erase("complaint");
      const bool arrived = look.ok() && !page.navigation().pending();
      if (!arrived || *look != shown || page.traffic().awaits_data()) still_since = call_.now();
      if (arrived) shown = *std::move(look);
      const Instant enough = still_since + PatienceWith(shown, page.navigation().document() == document);
      if (arrived && call_.now() >= std::min(enough, limit)) co_return shown;
      CO_RETURN_IF_ERROR(co_await call_.Sleep(kLookInterval));
    }
  }

  Task<v1::AuthResult> Judge(const Json& before, const Json& after, const LoginState& cookies_before) {
    const Navigation& navigation = scope_.page().navigation();
    const bool let_in = FlagAt(after, "offersLogout") && !FlagAt(before, "offersLogout");
    if (after.contains("complaint") && !let_in && !FlagAt(after, "asksMore")) {
      const std::string words = scope_.session().secrets().Redact(StringAt(after, "complaint"));
      co_return Failed(absl::StrCat("the site refused the login: ", DumpJson(Shorten(words, 300))), "login_failed");
    }
    if (navigation.shown().status >= 400) {
      co_return Failed(absl::StrCat("the site answered the login with HTTP ", navigation.shown().status),
                       "login_failed");
    }
    if (FlagAt(after, "asksPassword") && !let_in)
      co_return Failed("the site still asks for the password", "login_failed");

    CO_ASSIGN_OR_RETURN(const LoginState cookies, co_await ReadCookies(call_, scope_.tab->window->context()));
    const bool got_cookie = std::ranges::any_of(cookies.cookies, [&](const auto& entry) {
      const auto earlier = cookies_before.cookies.find(entry.first);
      return earlier == cookies_before.cookies.end() || At(earlier->second, "value") != At(entry.second, "value");
    });
    const bool got_item = OriginOf(navigation.url()) == origin_ && At(before, "storage") != At(after, "storage");
    CO_ASSIGN_OR_RETURN(const Content content,
                        co_await ReadContent(call_, scope_.page().main_frame(), "", v1::FORMAT_TEXT, 6000));
    const v1::Blocker wall = FindWall(content.facts);

    v1::AuthResult result;
    if (wall == v1::BLOCKER_CAPTCHA || wall == v1::BLOCKER_BOT_CHECK) {
      result.set_guidance(GuidanceFor(wall));
    } else if (FlagAt(after, "asksMore")) {
      result.set_guidance("The site asks for a second step, such as a code. Enter it, or have a person do so.");
    } else if (!let_in && !got_cookie && !got_item) {
      result.set_guidance("The form has gone, but nothing shows that the login worked. Look at the page.");
    }
    result.set_logged_in(!result.has_guidance());
    result.set_url(navigation.url());
    co_return result;
  }

  Scope& scope_;
  const Call& call_;
  const v1::Credential& credential_;
  const std::string& password_;
  std::string origin_;
};

}  // namespace

Task<v1::AuthResult> LogIn(Scope& scope, const SavedLogins::Secret& secret) {
  co_return co_await Login(scope, secret).Run();
}

}  // namespace browserd
