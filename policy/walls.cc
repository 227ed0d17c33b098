#include "policy/walls.h"

#include <absl/strings/str_cat.h>
#include <re2/re2.h>

#include "policy/url.h"

namespace browserd {
namespace {

// A wall says little. A page with more text than this has something to read, whatever else it holds.
constexpr int kShortPage = 1500;
constexpr int kLittleProse = 600;
// Without a vendor's markup or an error status, words alone convict only a page this brief.
constexpr int kBriefPage = 400;

constexpr LazyRE2 kCaptchaDemand = {
    "(?i)(solve|complete|enter|fill in|pass) (the|this) (\\w+ )?captcha|(type|enter) the "
    "(characters|letters|code|text) "
    "(you see|shown|in the (image|picture))|i'?’?m not a robot|select all (images|squares)|press (&|and) hold"};
constexpr LazyRE2 kBotCheckWords = {
    "(?i)checking (your browser|if the site connection)|verif(y|ying) (that )?you('re| are) (a )?(human|not a "
    "(ro)?bot)|"
    "(confirm|prove|sure) (that )?you('re| are) (a )?(human|not a (ro)?bot)|are you a (robot|human)|unusual traffic "
    "from|"
    "enable javascript and cookies to continue|automated (access|queries|requests|traffic)|pardon our interruption|"
    "you have been blocked|request unsuccessful|ddos protection by|performing security verification|"
    "dass sie (ein mensch|kein roboter) sind|que vous (êtes (un )?humain|n'êtes pas un robot)|que (eres|es) (un )?(ser "
    ")?humano"};
constexpr LazyRE2 kBotCheckTitle = {
    "(?i)^((just a moment|one moment, please|nur einen moment|un instant)[.…! ]*$|attention required!|robot "
    "check|ddos-guard)"};
constexpr LazyRE2 kRefusalWords = {"(?is)unusual traffic|access denied.*reference #"};
constexpr LazyRE2 kEverydayForm = {"(?i)subscri|newsletter|e-?mail|search"};
constexpr LazyRE2 kPlaceholder = {R"((?i)\W*(loading|redirecting|please wait|one moment)\b[^\n]{0,30}\s*)"};
constexpr LazyRE2 kConsentSubject = {
    "(?i)cookie|consent|before you continue|your privacy|einwilligung|datenschutz|confidentialité|privacidad"};
// "We accept" is the site speaking, and no choice.
constexpr LazyRE2 kConsentChoice = {
    "(?im)(^|[^e] |[^w]e |[^ ])(accept|agree)|allow "
    "all|reject|akzeptier|zustimm|ablehnen|aceptar|accett|aceitar|akkoord|godkänn|akceptuj"};
constexpr LazyRE2 kSignInWords = {
    "(?i)\\b(sign|log) ?(in|on)\\b|anmeld|einloggen|connexion|connecter|iniciar sesi|accedi|inloggen|entrar|войти|"
    "ログイン|登录|로그인"};
constexpr LazyRE2 kSignInPlace = {
    "(?i)\\b(log[-_]?(in|on)|sign[-_]?(in|on)|sso|oauth2?|auth|authorize|saml|accounts)\\b"};
constexpr LazyRE2 kSignInDemand = {
    "(?i)(sign|log) ?in to (continue|view|see|read|access)|(must|need to|have to) (be )?(sign|log)(g?ed)? ?in|"
    "(login|sign-in|authentication) (is )?required"};

bool Has(std::string_view text, const LazyRE2& pattern) { return RE2::PartialMatch(text, *pattern); }

// The host and path, which a redirect to a sign-in page changes and one to https or "www" leaves alike.
std::string PlaceOf(std::string_view url) {
  const absl::StatusOr<Url> parsed = ParseUrl(url);
  if (!parsed.ok()) return "";
  std::string_view host = parsed->server.host;
  std::string_view path = std::string_view(parsed->target).substr(0, parsed->target.find('?'));
  if (host.starts_with("www.")) host.remove_prefix(4);
  if (path.ends_with('/')) path.remove_suffix(1);
  return absl::StrCat(host, path);
}

bool IsSignInWall(const PageFacts& page, std::string_view words) {
  const std::string asked = PlaceOf(page.requested_url);
  const std::string reached = PlaceOf(page.final_url);
  // Somebody who asks for the sign-in page has got what they asked for.
  if (Has(asked.substr(std::min(asked.find('/'), asked.size())), kSignInPlace)) return false;
  const bool has_form = page.password_fields == 1 && page.text_fields <= 4;
  if (asked != reached && Has(reached, kSignInPlace) && !Has(asked, kSignInPlace)) {
    return has_form || (page.prose_length < kLittleProse && Has(words, kSignInWords));
  }
  if (page.status == 401 && page.text_fields > 0 && page.text_length < kShortPage && Has(words, kSignInWords))
    return true;
  if (!has_form || page.prose_length >= kLittleProse) return false;
  if (asked != reached) return page.text_length < kShortPage;
  return page.status == 401 || page.status == 403 || (page.text_length < kBriefPage && Has(words, kSignInDemand));
}

bool IsConsentWall(const PageFacts& page) {
  const auto asks = [](std::string_view text) { return Has(text, kConsentSubject) && Has(text, kConsentChoice); };
  // A banner over a readable page is no wall.
  if (asks(page.overlay_text)) {
    return page.text_length - page.overlay_text_length < (page.overlay_covers_page ? kBriefPage : 1);
  }
  if (!asks(page.text)) return false;
  const std::string reached = PlaceOf(page.final_url);
  if (PlaceOf(page.requested_url) != reached && Has(reached, kConsentSubject)) return true;
  const std::string_view heading = std::string_view(page.text).substr(0, page.text.find('\n'));
  return page.text_length < kBriefPage && Has(heading, kConsentSubject);
}

}  // namespace

v1::Blocker FindWall(const PageFacts& page) {
  const std::string words = absl::StrCat(page.title, "\n", page.text);
  const bool refused = page.status == 403 || page.status == 429 || page.status == 503;
  if (page.text_length < kShortPage) {
    const bool terse = refused || page.text_length < kBriefPage;
    const bool challenged = terse && (Has(words, kBotCheckWords) || Has(page.title, kBotCheckTitle));
    if (page.has_challenge_markup) return v1::BLOCKER_BOT_CHECK;
    // A contact or sign-up form with a captcha under it is still the page that was asked for.
    const bool stands_alone = page.text_fields <= (Has(words, kEverydayForm) ? 0 : 1) && page.password_fields == 0 &&
                              (terse || page.prose_length == 0);
    if (stands_alone && (page.has_captcha_widget || (terse && Has(words, kCaptchaDemand)))) return v1::BLOCKER_CAPTCHA;
    if (challenged || (refused && Has(words, kRefusalWords))) return v1::BLOCKER_BOT_CHECK;
  }
  if (IsSignInWall(page, words)) return v1::BLOCKER_LOGIN;
  if (IsConsentWall(page)) return v1::BLOCKER_CONSENT;
  if (page.text_length == 0 && !page.has_media && page.text_fields == 0) return v1::BLOCKER_EMPTY;
  return v1::BLOCKER_UNSPECIFIED;
}

bool IsPlaceholder(const PageFacts& page) { return RE2::FullMatch(page.text, *kPlaceholder); }

std::string_view GuidanceFor(v1::Blocker blocker) {
  switch (blocker) {
    case v1::BLOCKER_CAPTCHA:
      return "The site shows a captcha, which only a person may solve. Hand the page to one, or use the site's API.";
    case v1::BLOCKER_BOT_CHECK:
      return "The site refuses automated browsers. Open it in a person's own browser, or use the site's API.";
    case v1::BLOCKER_CONSENT:
      return "The site wants a cookie choice first. Open it in a session, make the choice, then read the page there.";
    case v1::BLOCKER_LOGIN:
      return "The site wants a sign-in first. Sign in within a session, then read the page there.";
    case v1::BLOCKER_EMPTY:
      return "The page showed nothing. If it loads slowly, wait for a selector or for networkidle; if the browser has "
             "allowedDomains, list the hosts that the page loads from.";
    default:
      return "";
  }
}

}  // namespace browserd
