#include "engine/page/traffic.h"

#include <absl/hash/hash.h>

#include <algorithm>

namespace browserd {
namespace {

constexpr Duration kQuietPeriod = 500ms;
constexpr Duration kLongPoll = 5s;
// A path asked for again this long after the document arrived is being polled.
constexpr Duration kStartUp = 2s;
constexpr size_t kMaxTracked = 5000;

}  // namespace

void Traffic::OnEvent(std::string_view method, const Json& params) {
  if (method == "Network.requestWillBeSent") {
    OnStart(params);
  } else if (method == "Network.loadingFinished" || method == "Network.loadingFailed" ||
             (method == "Network.responseReceived" &&
              StringAt(params, "response", "mimeType") == "text/event-stream")) {
    OnEnd(StringAt(params, "requestId"));
  } else if (method == "Page.frameNavigated" && StringAt(params, "frame", "id") == main_frame_id_) {
    const std::string& loader = StringAt(params, "frame", "loaderId");
    absl::erase_if(open_, [&](const auto& entry) { return entry.second.loader != loader; });
    seen_paths_.clear();
    document_at_ = last_end_ = loop_.Now();
  }
}

void Traffic::OnStart(const Json& params) {
  const std::string& type = StringAt(params, "type");
  // A worker's script has no loader, and its end is reported to the worker.
  if (type == "EventSource" || type == "Media" || type == "Ping" || StringAt(params, "loaderId").empty()) return;
  if (open_.size() >= kMaxTracked) return;
  const std::string_view url = StringAt(params, "request", "url");
  if (seen_paths_.size() >= kMaxTracked) seen_paths_.clear();
  const bool repeated = !seen_paths_.insert(absl::HashOf(url.substr(0, url.find('?')))).second;
  if (repeated && loop_.Now() > document_at_ + kStartUp) return;
  const bool is_data = type == "XHR" || type == "Fetch" || type == "Script";
  open_[StringAt(params, "requestId")] = {.started = loop_.Now(),
                                          .loader = StringAt(params, "loaderId"),
                                          .is_data = is_data && StringAt(params, "frameId") == main_frame_id_};
}

void Traffic::OnEnd(const std::string& id) {
  const auto ended = open_.extract(id);
  if (!ended) return;
  last_end_ = loop_.Now();
  if (ended.mapped().is_data) ++data_arrivals_;
}

bool Traffic::awaits_data() const {
  return std::ranges::any_of(open_, [](const auto& entry) { return entry.second.is_data; });
}

Instant Traffic::idle_at() const {
  Instant idle = last_end_ + kQuietPeriod;
  for (const auto& [id, request] : open_) idle = std::max(idle, request.started + kLongPoll);
  return idle;
}

}  // namespace browserd
