#include "engine/page/interceptor.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <re2/re2.h>

#include "policy/text.h"
#include "policy/url.h"
#include "policy/url_pattern.h"

namespace browserd {
namespace {

void Answer(const PageEvent& event, std::string_view method, Json params = Json::object()) {
  params["requestId"] = At(event.params, "requestId");
  event.channel->Start(method, std::move(params));
}

Json HeaderList(const Interceptor::Headers& headers) {
  Json list = Json::array();
  for (const auto& [name, value] : headers) list.push_back({{"name", name}, {"value", value}});
  return list;
}

void Continue(const PageEvent& event, RemoteTraffic* remote, Json changes = Json::object()) {
  if (remote != nullptr) return remote->Pass(event, std::move(changes));
  Answer(event, "Fetch.continueRequest", std::move(changes));
}

// Whether the headless shell would save a document with these headers rather than show it.
bool IsDownload(const Json& headers) {
  static constexpr LazyRE2 kAttachment = {R"((?i)\s*attachment\b)"};
  static constexpr LazyRE2 kShown = {R"((?i)\s*((text|image|audio|video|multipart|unknown)/|\*/|$|)"
                                     R"(application/(unknown|([\w.-]+\+)?(json|xml)|(x-)?(java|ecma)script)\s*(;|$)))"};
  static constexpr LazyRE2 kSavedText = {R"((?i)\s*text/(x-)?(csv|comma-|tsv|tab-|v?calendar|vcard|vcf|rtf))"};
  return std::ranges::any_of(headers, [](const Json& header) {
    const std::string name = absl::AsciiStrToLower(StringAt(header, "name"));
    const auto begins = [&](const RE2& pattern) {
      std::string_view value = StringAt(header, "value");
      return RE2::Consume(&value, pattern);
    };
    return (name == "content-disposition" && begins(*kAttachment)) ||
           (name == "content-type" && (!begins(*kShown) || begins(*kSavedText)));
  });
}

void Fulfil(const PageEvent& event, const Interceptor::Mock& mock) {
  const std::string& origin = StringAt(event.params, "request", "headers", "Origin");
  const Interceptor::Headers headers = {{"Content-Type", mock.content_type},
                                        {"Access-Control-Allow-Origin", origin.empty() ? "*" : origin},
                                        {"Access-Control-Allow-Credentials", "true"}};
  Answer(event, "Fetch.fulfillRequest",
         {{"responseCode", mock.status},
          {"responseHeaders", HeaderList(headers)},
          {"body", absl::Base64Escape(mock.body.value_or(""))}});
}

}  // namespace

PageSetup Interceptor::Setup() const {
  Json patterns = Json::array();
  const bool adds_headers =
      !headers.empty() || std::ranges::any_of(origins, [](const auto& entry) { return !entry.second.empty(); });
  if (is_remote || !mocks.empty() || adds_headers || credentials) patterns.push_back({{"urlPattern", "*"}});
  if (!fence.empty() || delay) patterns.push_back({{"resourceType", "Document"}});
  if (is_remote || !downloading_tab.empty())
    patterns.push_back({{"resourceType", "Document"}, {"requestStage", "Response"}});
  return {{"Fetch.enable", {{"patterns", patterns}, {"handleAuthRequests", credentials.has_value()}}}};
}

Interceptor::Headers& Interceptor::NameOrigin(const std::string& origin) {
  constexpr size_t kMaxOrigins = 1000;
  if (origins.size() == kMaxOrigins && !origins.contains(origin)) origins.erase(origins.begin());
  return origins[origin];
}

void Interceptor::OnEvent(const PageEvent& event, RemoteTraffic* remote) {
  if (event.method == "Fetch.authRequired") {
    OnChallenge(event);
  } else if (event.method == "Fetch.requestPaused") {
    const bool answered = event.params.contains("responseStatusCode") || event.params.contains("responseErrorReason");
    answered ? OnResponse(event, remote) : OnRequest(event, remote);
  } else if (event.method == "Page.frameNavigated" && StringAt(event.params, "frame", "id") == event.page.id()) {
    // A page from a service worker or a prefetch arrives with no request that could have been stopped.
    absl::Status verdict = CheckFence(StringAt(event.params, "frame", "url"));
    if (verdict.ok()) return;
    fence_refusal = std::move(verdict);
    event.channel->Start("Page.navigate", {{"url", "about:blank"}});
  }
}

absl::Status Interceptor::CheckFence(std::string_view url) const {
  const absl::StatusOr<Url> origin = ParsePageUrl(OriginOf(url));
  if (fence.empty() || !IsWebUrl(url) || (origin.ok() && fence.Contains(origin->server.host))) return absl::OkStatus();
  return Error(code::kBlockedDomain,
               absl::StrCat(OriginOf(url), " is outside the run's domains (", Shorten(fence.ToString(), 300),
                            "), which only its caller can widen, with allowedDomains or allowAnyDomain"));
}

void Interceptor::OnRequest(const PageEvent& event, RemoteTraffic* remote) {
  const std::string& url = StringAt(event.params, "request", "url");
  if (StringAt(event.params, "resourceType") == "Document" && StringAt(event.params, "frameId") == event.page.id()) {
    if (absl::Status verdict = CheckFence(url); !verdict.ok()) {
      fence_refusal = std::move(verdict);
      // This reason leaves the page as it is.
      return Answer(event, "Fetch.failRequest", {{"errorReason", "Aborted"}});
    }
  }
  std::string type = absl::AsciiStrToLower(StringAt(event.params, "resourceType"));
  if (type == "document" && delay) {
    const auto resume = [this, weak = remote != nullptr ? std::optional(remote->weak_from_this())
                                                        : std::nullopt](const PageEvent& later) {
      if (!weak || !weak->expired()) OnRequest(later, weak ? weak->lock().get() : nullptr);
    };
    if (delay(event, resume)) return;
  }
  const auto mock = std::ranges::find_if(mocks.rbegin(), mocks.rend(), [&](const Mock& known) {
    // At this stage Chromium calls a fetch an XHR too.
    const bool is_type = known.resource_types.empty() || known.resource_types.contains(type) ||
                         (type == "xhr" && known.resource_types.contains("fetch"));
    return is_type && MatchesUrlPattern(known.pattern, url);
  });
  if (mock != mocks.rend() && mock->abort)
    return Answer(event, "Fetch.failRequest", {{"errorReason", "BlockedByClient"}});
  if (mock != mocks.rend() && mock->body) return Fulfil(event, *mock);

  const auto origin = origins.find(OriginOf(url));
  if (origin == origins.end() || (origin->second.empty() && headers.empty())) return Continue(event, remote);
  Headers sent;
  for (const auto& header : At(event.params, "request", "headers").items())
    sent[absl::AsciiStrToLower(header.key())] = AsString(header.value());
  for (const Headers* extra : {&headers, &origin->second}) {
    for (const auto& [name, value] : *extra) sent[absl::AsciiStrToLower(name)] = value;
  }
  Continue(event, remote, {{"headers", HeaderList(sent)}});
}

void Interceptor::OnResponse(const PageEvent& event, RemoteTraffic* remote) {
  const int status = IntAt(event.params, "responseStatusCode");
  const bool asked_for = StringAt(event.params, "frameId") == downloading_tab && status / 100 != 3;
  const bool offered = remote != nullptr && status == 200 && IsDownload(At(event.params, "responseHeaders"));
  if (!asked_for && !offered) return Answer(event, "Fetch.continueRequest");
  if (status / 100 != 2) {
    refused_download_status = status;
    return Answer(event, "Fetch.failRequest", {{"errorReason", "Aborted"}});
  }
  Json kept = Json::array();
  std::string disposition = "attachment";
  for (const Json& header : At(event.params, "responseHeaders")) {
    const std::string& value = StringAt(header, "value");
    if (!absl::EqualsIgnoreCase(StringAt(header, "name"), "content-disposition")) {
      kept.push_back(header);
    } else if (value.contains(';')) {
      disposition += value.substr(value.find(';'));
    }
  }
  kept.push_back({{"name", "Content-Disposition"}, {"value", disposition}});
  if (remote != nullptr) return remote->Catch(event, std::move(kept));
  Answer(event, "Fetch.continueResponse", {{"responseCode", status}, {"responseHeaders", std::move(kept)}});
}

void Interceptor::OnChallenge(const PageEvent& event) {
  if (challenged_.size() > 1000) challenged_.clear();
  // A second challenge for one request means that the credentials are wrong.
  const bool first = challenged_.insert(StringAt(event.params, "requestId")).second;
  Json answer = {{"response", "CancelAuth"}};
  if (first && credentials && StringAt(event.params, "authChallenge", "source") == "Server" &&
      origins.contains(OriginOf(StringAt(event.params, "request", "url")))) {
    answer = {
        {"response", "ProvideCredentials"}, {"username", credentials->username}, {"password", credentials->password}};
  }
  Answer(event, "Fetch.continueWithAuth", {{"authChallengeResponse", std::move(answer)}});
}

}  // namespace browserd
