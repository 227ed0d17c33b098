#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "browserd/v1/page_state.pb.h"
#include "engine/page/page.h"

namespace browserd {

// One request and what came of it.
struct Exchange {
  v1::NetworkResult::Request request;
  std::weak_ptr<cdp::Channel> channel;
  std::string status_text;
  std::string protocol;
  // Chromium's monotonic seconds.
  double started = 0;
  double answered = 0;
  double ended = 0;
  int64_t body_bytes = 0;
  bool recorded = false;
  // Asked for as soon as it was complete, while a recording wanted it.
  std::optional<cdp::Reply> body;
};

using Exchanges = std::deque<std::shared_ptr<Exchange>>;

// The requests of a session's pages, with secret headers masked.
class NetworkLog {
 public:
  void OnEvent(const PageEvent& event);

  // The latest ones, oldest first.
  const Exchanges& latest() const { return latest_; }
  void Clear() { latest_.clear(); }

  void StartRecording(v1::Network::Bodies bodies) { recording_ = {bodies}; }

  // Nothing if no recording was under way.
  std::optional<Exchanges> StopRecording();

 private:
  struct Recording {
    v1::Network::Bodies bodies;
    Exchanges exchanges;
    int64_t body_bytes = 0;
  };
  void OnRequest(const PageEvent& event);
  void OnEnd(const PageEvent& event, Exchange& exchange);

  Exchanges latest_;
  absl::flat_hash_map<std::string, std::weak_ptr<Exchange>> open_;
  std::optional<Recording> recording_;
};

}  // namespace browserd
