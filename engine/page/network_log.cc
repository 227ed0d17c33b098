#include "engine/page/network_log.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "policy/redaction.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kMaxKept = 1000;
constexpr size_t kMaxRecorded = 5000;
constexpr int64_t kMaxRecordedBodyBytes = 50'000'000;

void CopyHeaders(const Json& headers, google::protobuf::Map<std::string, std::string>& into) {
  for (const auto& header : headers.items()) {
    if (into.size() == 60) break;
    into[FirstChars(header.key(), 100)] =
        IsSecretName(header.key()) ? kRedacted : FirstChars(AsString(header.value()), 1000);
  }
}

void NoteResponse(const Json& response, double time, Exchange& exchange) {
  exchange.request.set_status(IntAt(response, "status"));
  exchange.request.set_mime_type(FirstChars(StringAt(response, "mimeType"), 200));
  CopyHeaders(At(response, "headers"), *exchange.request.mutable_response_headers());
  exchange.status_text = FirstChars(StringAt(response, "statusText"), 200);
  exchange.protocol = StringAt(response, "protocol");
  exchange.answered = exchange.ended = time;
}

bool IsText(std::string_view type) {
  return type.starts_with("text/") || type.contains("json") || type.contains("xml") || type.contains("javascript");
}

}  // namespace

void NetworkLog::OnEvent(const PageEvent& event) {
  if (!event.method.starts_with("Network.")) return;
  const auto found = open_.find(StringAt(event.params, "requestId"));
  const std::shared_ptr<Exchange> exchange = found == open_.end() ? nullptr : found->second.lock();
  const double time = NumberAt(event.params, "timestamp");
  if (event.method == "Network.requestWillBeSent") {
    if (exchange && event.params.contains("redirectResponse"))
      NoteResponse(At(event.params, "redirectResponse"), time, *exchange);
    OnRequest(event);
  } else if (exchange && event.method == "Network.responseReceived") {
    NoteResponse(At(event.params, "response"), time, *exchange);
  } else if (exchange && event.method == "Network.dataReceived") {
    exchange->body_bytes += IntAt(event.params, "dataLength");
  } else if (exchange && (event.method == "Network.loadingFinished" || event.method == "Network.loadingFailed")) {
    open_.erase(found);
    exchange->ended = time;
    OnEnd(event, *exchange);
  }
}

void NetworkLog::OnRequest(const PageEvent& event) {
  const Json& sent = At(event.params, "request");
  if (StringAt(sent, "url").starts_with("data:")) return;
  const auto exchange = std::make_shared<Exchange>();
  v1::NetworkResult::Request& request = exchange->request;
  request.set_request_id(StringAt(event.params, "requestId"));
  request.set_url(FirstChars(StringAt(sent, "url"), 8000));
  request.set_method(FirstChars(StringAt(sent, "method"), 100));
  request.set_resource_type(absl::AsciiStrToLower(StringAt(event.params, "type")));
  request.set_timestamp(NumberAt(event.params, "wallTime") * 1000);
  if (sent.contains("postData")) request.set_post_data(FirstChars(StringAt(sent, "postData"), 10'000));
  CopyHeaders(At(sent, "headers"), *request.mutable_headers());
  exchange->started = exchange->answered = exchange->ended = NumberAt(event.params, "timestamp");

  if (latest_.size() == kMaxKept) latest_.pop_front();
  latest_.push_back(exchange);
  if (open_.size() > 2 * (kMaxKept + kMaxRecorded))
    absl::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
  open_[request.request_id()] = exchange;
  if (recording_ && recording_->exchanges.size() < kMaxRecorded) {
    recording_->exchanges.push_back(exchange);
    exchange->recorded = true;
  }
}

void NetworkLog::OnEnd(const PageEvent& event, Exchange& exchange) {
  if (event.method == "Network.loadingFailed") {
    exchange.request.set_failure(StringAt(event.params, "errorText"));
    return;
  }
  exchange.channel = event.channel;
  if (!recording_ || !exchange.recorded || recording_->bodies == v1::Network::BODIES_NONE) return;
  if (recording_->bodies != v1::Network::BODIES_ALL && !IsText(exchange.request.mime_type())) return;
  if (recording_->body_bytes + exchange.body_bytes > kMaxRecordedBodyBytes) return;
  recording_->body_bytes += exchange.body_bytes;
  // Now, because Chromium forgets bodies when the page navigates.
  exchange.body = event.channel->Start("Network.getResponseBody", {{"requestId", exchange.request.request_id()}});
}

std::optional<Exchanges> NetworkLog::StopRecording() {
  return std::exchange(recording_, std::nullopt).transform([](Recording recording) {
    return std::move(recording.exchanges);
  });
}

}  // namespace browserd
