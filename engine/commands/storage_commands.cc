// Cookies and web storage.
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>

#include <set>

#include "engine/commands/handlers.h"
#include "engine/page/origin_storage.h"
#include "policy/proto_json.h"
#include "policy/text.h"

namespace browserd {
namespace {

Task<Json> CookiesOf(Scope& scope, const v1::Cookies& args) {
  const Context& jar = scope.tab->window->context();
  const std::vector<std::string> urls(args.urls().begin(), args.urls().end());
  CO_ASSIGN_OR_RETURN(Json found, co_await (urls.empty() ? jar.browser().Send(scope.call, "Storage.getCookies", jar.Scoped())
                                                         : scope.page().channel().Send(scope.call, "Network.getCookies", {{"urls", urls}})));
  Json cookies = Json::array();
  for (Json& cookie : found["cookies"]) {
    if (args.name().empty() || StringAt(cookie, "name") == args.name()) cookies.push_back(std::move(cookie));
  }
  co_return cookies;
}

absl::StatusOr<Json> CookieParams(const v1::Cookie& cookie, const std::string& default_url) {
  if (cookie.name().empty()) return Invalid("a cookie needs a name");
  Json params = {{"name", cookie.name()}, {"value", cookie.value()}, {"httpOnly", cookie.http_only()}};
  if (cookie.secure()) params["secure"] = true;
  if (cookie.expires() > 0) params["expires"] = cookie.expires();
  if (cookie.same_site() != v1::Cookie::SAME_SITE_UNSPECIFIED) params["sameSite"] = Spelling(cookie.same_site());
  params["path"] = cookie.path().empty() ? "/" : cookie.path();
  if (!cookie.domain().empty()) {
    params["domain"] = cookie.domain();
    return params;
  }
  const absl::StatusOr<Url> url = ParsePageUrl(cookie.has_url() ? cookie.url() : default_url);
  if (!url.ok())
    return Invalid(
        absl::StrCat("the cookie ", Quote(cookie.name()), " needs a domain or an http(s) URL, or an open page"));
  params["url"] = url->text;
  return params;
}

// A desktop lets a session at the cookies of only the hosts that it has opened, all of which its owner is told of.
Task<> OpenHostsOf(Scope& scope, const Json& cookies) {
  std::set<std::string> origins;
  for (const Json& cookie : cookies) {
    const std::string_view domain = absl::StripPrefix(StringAt(cookie, "domain"), ".");
    origins.insert(OriginOf(domain.empty() ? StringAt(cookie, "url") : absl::StrCat("https://", domain)));
  }
  origins.erase(scope.page().main_frame().origin());
  if (origins.contains("null")) co_return Invalid("a cookie's domain is not a host name");
  OriginStorage blank(scope.tab->window->context());
  for (const std::string& origin : origins) CO_RETURN_IF_ERROR(co_await blank.Visit(scope.call, origin));
  co_return absl::OkStatus();
}

Task<> SetCookies(Scope& scope, const v1::Cookies& args) {
  std::vector<v1::Cookie> cookies(args.cookies().begin(), args.cookies().end());
  if (!args.name().empty()) {
    cookies.emplace_back().set_name(args.name());
    cookies.back().set_value(args.value());
  }
  if (cookies.empty()) co_return Invalid("set needs name and value, or cookies");
  std::vector<std::string> urls(args.urls().begin(), args.urls().end());
  if (urls.empty()) urls.push_back(scope.page().navigation().url());
  Json list = Json::array();
  for (const v1::Cookie& cookie : cookies) {
    for (const std::string& url : urls) {
      CO_ASSIGN_OR_RETURN(list.emplace_back(), CookieParams(cookie, url));
    }
  }
  if (scope.tab->window->engine() == v1::ENGINE_DESKTOP) CO_RETURN_IF_ERROR(co_await OpenHostsOf(scope, list));
  const Context& jar = scope.tab->window->context();
  const auto set = co_await jar.browser().Send(scope.call, "Storage.setCookies", jar.Scoped({{"cookies", list}}));
  if (ReasonOf(set.status()) == cdp::kRefused) co_return Invalid("a cookie's name, value or domain is not allowed");
  CO_RETURN_IF_ERROR(set);
  // Chromium drops some without a word, such as SameSite=None without secure.
  CO_ASSIGN_OR_RETURN(const Json stored, co_await CookiesOf(scope, {}));
  for (const v1::Cookie& cookie : cookies) {
    const bool expired =
        cookie.expires() > 0 && cookie.expires() <= static_cast<double>(absl::ToUnixSeconds(absl::Now()));
    const auto is_it = [&](const Json& known) {
      return StringAt(known, "name") == cookie.name() && StringAt(known, "value") == cookie.value();
    };
    if (!expired && std::ranges::none_of(stored, is_it))
      co_return Invalid(absl::StrCat("the browser refused the cookie ", Quote(cookie.name())));
  }
  co_return absl::OkStatus();
}

Task<v1::CookiesResult> Cookies(Scope& scope, const v1::Cookies& args) {
  v1::CookiesResult result;
  if (args.action() == v1::Cookies::ACTION_SET) {
    CO_RETURN_IF_ERROR(co_await SetCookies(scope, args));
    result.set_set(true);
    co_return result;
  }
  CO_ASSIGN_OR_RETURN(const Json cookies, co_await CookiesOf(scope, args));
  if (args.action() == v1::Cookies::ACTION_CLEAR) {
    std::vector<cdp::Reply> replies;
    for (const Json& cookie : cookies) {
      replies.push_back(scope.page().channel().Start("Network.deleteCookies",
                                                     Pick(cookie, {"name", "domain", "path", "partitionKey"})));
    }
    CO_RETURN_IF_ERROR(co_await cdp::AllOf(scope.call, replies));
    result.set_cleared(true);
    co_return result;
  }
  for (const Json& cookie : cookies) {
    CO_RETURN_IF_ERROR(FromJson(Pick(cookie, {"name", "value", "domain", "path", "expires", "size", "httpOnly",
                                              "secure", "session", "sameSite"}),
                                *result.add_cookies()));
  }
  co_return result;
}

Task<v1::StorageResult> Storage(Scope& scope, const v1::Storage& args) {
  if (args.action() == v1::Storage::ACTION_SET && !args.has_key()) co_return Invalid("key is required to set");
  Json request = {{"area", Spelling(args.area())}, {"action", Spelling(args.action())}, {"value", args.value()}};
  if (args.has_key()) request["key"] = args.key();
  CO_ASSIGN_OR_RETURN(const Json found, co_await scope.Ask({scope.frame()}, "storage", std::move(request)));
  v1::StorageResult result;
  if (args.action() == v1::Storage::ACTION_SET) {
    result.set_set(true);
  } else if (args.action() == v1::Storage::ACTION_CLEAR) {
    result.set_cleared(true);
  } else if (args.has_key()) {
    result.set_key(args.key());
    if (found.is_string()) result.set_value(AsString(found));
  } else {
    CO_RETURN_IF_ERROR(FromJson(found, *result.mutable_data()));
  }
  co_return result;
}

}  // namespace

void AddStorageCommands(Handlers& handlers) {
  handlers.Add(Cookies);
  handlers.Add(Storage);
}

}  // namespace browserd
