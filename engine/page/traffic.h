#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <string>

#include "engine/base/loop.h"
#include "policy/json.h"

namespace browserd {

// Follows which of a page's requests are open. Streams never count, since they are not meant to end.
class Traffic {
 public:
  Traffic(Loop& loop, std::string main_frame_id) : loop_(loop), main_frame_id_(std::move(main_frame_id)) {}

  void OnEvent(std::string_view method, const Json& params);

  // Whether the main frame is waiting for data or code that it asked for by script.
  bool awaits_data() const;

  // Counts the data requests that have ended, so that a reader can tell that more may be about to show.
  int data_arrivals() const { return data_arrivals_; }

  // When the page will have been quiet for long enough, if nothing more happens. Long polls, and requests that a page
  // keeps repeating, do not put it off.
  Instant idle_at() const;

 private:
  struct Request {
    Instant started;
    std::string loader;
    bool is_data = false;
  };
  void OnStart(const Json& params);
  void OnEnd(const std::string& id);

  Loop& loop_;
  std::string main_frame_id_;
  absl::flat_hash_map<std::string, Request> open_;
  absl::flat_hash_set<size_t> seen_paths_;
  Instant document_at_;
  Instant last_end_;
  int data_arrivals_ = 0;
};

}  // namespace browserd
