#include "engine/session/loading.h"

#include <absl/strings/str_cat.h>

#include "policy/text.h"

namespace browserd {
namespace {

absl::Status BlockedScheme(std::string_view what) {
  return Error(code::kBlockedScheme, absl::StrCat("the page led to ", what, "; only http and https can be opened"));
}

absl::Status BlockedSchemeOf(std::string_view url) {
  return BlockedScheme(absl::StrCat("a ", Quote(url.substr(0, url.find(':') + 1)), " URL"));
}

// Gives the load if it failed.
Task<std::optional<Load>> Navigate(const Call& call, Page& page, const std::string& url) {
  const int document = page.navigation().document();
  const absl::StatusOr<Json> reply = co_await page.channel().Send(call, "Page.navigate", {{"url", url}});
  if (ReasonOf(reply.status()) == cdp::kRefused) co_return Invalid(reply.status().message());
  CO_RETURN_IF_ERROR(reply);
  const std::string& error = StringAt(*reply, "errorText");
  if (error.empty()) {
    // Without a loader, only the fragment changed.
    if (!reply->contains("loaderId")) co_return std::nullopt;
    CO_RETURN_IF_ERROR(co_await page.Until(call, [&] { return page.navigation().document() != document; }));
    co_return std::nullopt;
  }
  // The events that tell the rest come after the reply.
  CO_RETURN_IF_ERROR(co_await page.Until(call, [&] { return !page.navigation().pending(); }, call.now() + 1s));
  Load load = page.navigation().latest();
  if (load.loader != StringAt(*reply, "loaderId")) load = {.url = url, .declined = load.declined};
  load.error = error;
  load.is_download = FlagAt(*reply, "isDownload");
  co_return load;
}

}  // namespace

absl::Status ExplainLoad(const Load& load, const Route& route) {
  const std::string_view error = load.error;
  if (load.declined) return Error(code::kEngineError, "the prompt to leave the page was dismissed", "no_effect");
  if (!IsWebUrl(load.url)) return BlockedSchemeOf(load.url);
  if (error.ends_with("UNSAFE_REDIRECT") || error.ends_with("URL_SCHEME")) return BlockedScheme("another kind of URL");
  if (load.is_download) {
    const std::string kind = load.mime_type.empty() ? "" : absl::StrCat(" (", Shorten(load.mime_type, 100), ")");
    return Error(code::kEngineError, absl::StrCat("the URL is a download", kind, ", not a page"), "download");
  }
  const absl::StatusOr<Url> url = ParseUrl(load.url);
  const std::string host = url.ok() ? url->server.host : "the server";
  if (url.ok()) {
    // Chromium refuses some ports before asking the proxy, so the host's verdict may not be on record.
    if (const auto rules = route.rules()) RETURN_IF_ERROR(rules->CheckHost(host));
    RETURN_IF_ERROR(route.FailureOf(url->server));
  }
  if (load.status >= 400 || error.ends_with("INVALID_AUTH_CREDENTIALS")) {
    const std::string status = absl::StrCat(load.status >= 400 ? load.status : 401);
    return WithDetail(Error(code::kHttpError, absl::StrCat(host, " answered HTTP ", status, " with nothing to read")),
                      "status", status);
  }
  if (load.status == 204 || load.status == 205) {
    return Error(code::kEngineError, absl::StrCat(host, " answered HTTP ", load.status, ", which has no page"),
                 "no_content");
  }
  if (error.contains("CERT") || error.contains("SSL")) {
    return Error(code::kEngineError,
                 absl::StrCat("the TLS certificate or connection of ", host, " is not valid (", error, ")"),
                 "certificate");
  }
  if (error.ends_with("TOO_MANY_REDIRECTS")) {
    return Error(code::kEngineError, "the page redirects in a loop", "redirect_loop");
  }
  return Error(code::kEngineError, absl::StrCat("the page at ", host, " did not load (", error, ")"), "network");
}

Task<> OpenUrl(const Call& call, Page& page, const Route& route, const std::string& url) {
  CO_ASSIGN_OR_RETURN(std::optional<Load> failed, co_await Navigate(call, page, url));
  // Chromium drops the connections that it is making whenever the machine's addresses change.
  if (failed && failed->error == "net::ERR_NETWORK_CHANGED") {
    CO_ASSIGN_OR_RETURN(failed, co_await Navigate(call, page, url));
  }
  co_return failed ? ExplainLoad(*failed, route) : absl::OkStatus();
}

Task<> AwaitLoad(const Call& call, Page& page, v1::LoadState state, Duration patience) {
  constexpr int kMaxDocuments = 20;
  const Navigation& navigation = page.navigation();
  for (int count = 0; count < kMaxDocuments; ++count) {
    if (state == v1::LOAD_STATE_NONE) co_return absl::OkStatus();
    CO_RETURN_IF_ERROR(co_await page.AwaitArrival(call));
    const auto moved = [&, document = navigation.document()] {
      return navigation.pending() || navigation.document() != document;
    };
    CO_RETURN_IF_ERROR(co_await page.Until(call, [&] { return moved() || navigation.parsed_at(); }));
    if (state != v1::LOAD_STATE_DOMCONTENTLOADED) {
      // Unless the caller insists, time is left to report the page as it is.
      const Instant last_chance = patience == Call::kForever ? Instant::max() : call.deadline() - call.remaining() / 4;
      const Instant limit = std::min(navigation.parsed_at().value_or(call.now()) + patience, last_chance);
      CO_RETURN_IF_ERROR(co_await page.Until(call, [&] { return moved() || navigation.loaded_at(); }, limit));
    }
    if (state == v1::LOAD_STATE_NETWORKIDLE && !moved()) CO_RETURN_IF_ERROR(co_await page.AwaitNetworkIdle(call));
    if (!moved()) co_return absl::OkStatus();
  }
  co_return Error(code::kEngineError, "the page redirects in a loop", "redirect_loop");
}

absl::StatusOr<v1::Blocker> JudgePage(PageFacts facts, const std::string& requested_url, const Load& load,
                                      const Route& route) {
  facts.requested_url = requested_url;
  facts.status = load.status;
  const v1::Blocker wall = FindWall(facts);
  const bool explained = wall != v1::BLOCKER_EMPTY && wall != v1::BLOCKER_UNSPECIFIED;
  if (load.status >= 400 && facts.text_length == 0 && !explained) return ExplainLoad(load, route);
  return wall;
}

absl::Status CheckArrival(const Navigation& navigation, const Route& route) {
  if (!navigation.shown().error.empty()) return ExplainLoad(navigation.shown(), route);
  const Load& latest = navigation.latest();
  if (!latest.error.empty() && !IsWebUrl(latest.url) && !latest.url.starts_with("blob:")) {
    return BlockedSchemeOf(latest.url);
  }
  const absl::StatusOr<Url> url = ParseUrl(navigation.shown().url);
  if (!url.ok() || !IsWebUrl(url->text)) return absl::OkStatus();
  if (!(url->user + url->password).empty()) {
    return Error(code::kBlockedScheme, "the page led to a URL with a user name or password in it");
  }
  // A remote browser can get to a page without asking us, from a cache or for want of interception.
  const auto rules = route.rules();
  return rules ? rules->CheckHost(url->server.host) : absl::OkStatus();
}

}  // namespace browserd
