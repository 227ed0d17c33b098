#pragma once

#include <deque>
#include <memory>
#include <string>

#include "engine/page/context.h"

namespace browserd {

inline constexpr int64_t kMaxFileBytes = int64_t{100} << 20U;
// For all the downloads of a session that have not been collected.
inline constexpr int64_t kMaxWaitingBytes = 3 * kMaxFileBytes;

absl::Status DownloadTooLarge();

// Gets the bytes of a remote context's downloads over the protocol, so that nothing is written to that browser's disk.
class DownloadCatcher : public std::enable_shared_from_this<DownloadCatcher> {
 public:
  // Its work ends with `life`.
  explicit DownloadCatcher(Call life) : life_(std::move(life)) {}

  // Reads the body of a paused response, and then lets the browser begin an empty download in its place.
  void Catch(std::shared_ptr<cdp::Channel> channel, const Json& paused, Json headers);

  // The bytes of a download that has begun: those that were caught, or else what `frame` gets by fetching the URL.
  Task<std::string> BytesOf(std::shared_ptr<Frame> frame, std::string url);

 private:
  struct Caught {
    std::string url;
    absl::StatusOr<std::string> bytes;
  };

  static Job Hold(std::shared_ptr<DownloadCatcher> self, std::shared_ptr<cdp::Channel> channel, Json paused,
                  Json headers);
  Task<std::string> Read(cdp::Channel& channel, const std::string& stream);

  Call life_;
  // Between being read and the browser's saying that they have begun.
  std::deque<Caught> caught_;
  int64_t bytes_under_way_ = 0;
};

}  // namespace browserd
