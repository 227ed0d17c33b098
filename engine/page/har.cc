#include "engine/page/har.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

#include "policy/version.h"

namespace browserd {
namespace {

using Headers = google::protobuf::Map<std::string, std::string>;

template <typename Pairs>
Json NamesAndValues(const Pairs& pairs) {
  Json list = Json::array();
  for (const auto& [name, value] : pairs) list.push_back({{"name", name}, {"value", value}});
  return list;
}

std::string Header(const Headers& headers, std::string_view wanted) {
  for (const auto& [name, value] : headers) {
    if (absl::EqualsIgnoreCase(name, wanted)) return value;
  }
  return "";
}

Json QueryOf(std::string_view url) {
  std::vector<std::pair<std::string, std::string>> pairs;
  if (!url.contains('?')) return Json::array();
  for (const std::string_view item : absl::StrSplit(url.substr(url.find('?') + 1), '&', absl::SkipEmpty())) {
    pairs.push_back(absl::StrSplit(item, absl::MaxSplits('=', 1)));
  }
  return NamesAndValues(pairs);
}

Json EntryOf(const Exchange& exchange, const Json& body) {
  const v1::NetworkResult::Request& sent = exchange.request;
  const Json common = {
      {"httpVersion", exchange.protocol}, {"cookies", Json::array()}, {"headersSize", -1}, {"bodySize", -1}};
  Json request = {{"method", sent.method()},
                  {"url", sent.url()},
                  {"headers", NamesAndValues(sent.headers())},
                  {"queryString", QueryOf(sent.url())}};
  if (sent.has_post_data())
    request["postData"] = {{"mimeType", Header(sent.headers(), "content-type")}, {"text", sent.post_data()}};
  Json content = {{"size", exchange.body_bytes}, {"mimeType", sent.mime_type()}};
  if (body.contains("body")) content["text"] = At(body, "body");
  if (FlagAt(body, "base64Encoded")) content["encoding"] = "base64";
  Json response = {{"status", sent.status()},
                   {"statusText", sent.has_status() ? exchange.status_text : sent.failure()},
                   {"headers", NamesAndValues(sent.response_headers())},
                   {"redirectURL", Header(sent.response_headers(), "location")},
                   {"content", std::move(content)}};
  request.update(common);
  response.update(common);
  const double wait = std::max(0.0, exchange.answered - exchange.started) * 1000;
  const double receive = std::max(0.0, exchange.ended - exchange.answered) * 1000;
  const absl::Time started = absl::UnixEpoch() + absl::Milliseconds(sent.timestamp());
  return {{"startedDateTime", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", started, absl::UTCTimeZone())},
          {"time", wait + receive},
          {"request", std::move(request)},
          {"response", std::move(response)},
          {"cache", Json::object()},
          {"timings", {{"send", 0}, {"wait", wait}, {"receive", receive}}}};
}

}  // namespace

Task<std::string> WriteHar(const Call& call, const Exchanges& exchanges) {
  Json entries = Json::array();
  for (const auto& exchange : exchanges) {
    const std::optional<cdp::Reply> body = std::exchange(exchange->body, std::nullopt);
    entries.push_back(EntryOf(*exchange, body ? (co_await body->Get(call)).value_or(Json()) : Json()));
  }
  CO_RETURN_IF_ERROR(call.Check());
  const Json har = {{"log",
                     {{"version", "1.2"},
                      {"creator", {{"name", "browserd"}, {"version", kVersion}}},
                      {"entries", std::move(entries)}}}};
  std::string text;
  co_await call.loop().Offload([&] { text = DumpJson(har); });
  co_return text;
}

}  // namespace browserd
