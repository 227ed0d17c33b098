#pragma once

#include <optional>
#include <string>

#include "engine/base/call.h"
#include "policy/json.h"

namespace browserd {

// One attempt to load a document into the main frame.
struct Load {
  std::string loader;
  // After any redirects.
  std::string url;
  int status = 0;
  std::string mime_type;
  // Chromium's name for what went wrong, such as "net::ERR_CERT_DATE_INVALID".
  std::string error;
  bool is_download = false;
  // It sent a form by POST, which loading it again would repeat.
  bool posted = false;
  // A leave-page prompt was dismissed.
  bool declined = false;
};

// Follows the main frame from one document to the next.
class Navigation {
 public:
  Navigation(Loop& loop, std::string frame_id) : loop_(loop), frame_id_(std::move(frame_id)) {}

  void OnEvent(std::string_view method, const Json& params);

  // Whether another document has been asked for and has neither arrived nor failed.
  bool pending() const { return under_way_ || loop_.Now() < expected_until_; }

  // When a navigation that was announced but has not begun stops counting.
  Instant expected_until() const { return expected_until_; }

  // Counts the documents that have arrived.
  int document() const { return document_; }
  // Counts those and the changes of route within them.
  int moves() const { return moves_; }
  const std::string& url() const { return url_; }
  std::optional<Instant> parsed_at() const { return parsed_at_; }
  std::optional<Instant> loaded_at() const { return loaded_at_; }

  // The load that gave the current document, which is Chromium's error page if that has an `error`.
  const Load& shown() const { return shown_; }

  // The latest attempt, which may have left the document as it was.
  const Load& latest() const { return latest_; }

  // Forgets an attempt that was ours, not the page's.
  void ForgetLatest() { latest_ = {}; }

 private:
  void OnPageEvent(std::string_view method, const Json& params);
  void OnNetworkEvent(std::string_view method, const Json& params);
  void OnArrival(const Json& frame);

  Loop& loop_;
  std::string frame_id_;
  bool under_way_ = false;
  bool asks_to_leave_ = false;
  Instant expected_until_;
  int document_ = 0;
  int moves_ = 0;
  std::string url_ = "about:blank";
  std::optional<Instant> parsed_at_ = loop_.Now();
  std::optional<Instant> loaded_at_ = loop_.Now();
  Load shown_;
  Load latest_;
  // The attempt before, whose document can be announced after the next attempt has begun.
  Load previous_;
};

}  // namespace browserd
