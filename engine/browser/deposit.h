#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace browserd {

// What a page keeps in the browser process, such as blobs and storage. Chromium does not say, so a page answers for as
// much of that process's growth as it handled itself in the same while.
class Deposit {
 public:
  // Call it at intervals. `handled` counts the bytes that the page has handled so far.
  int64_t Estimate(int64_t browser_bytes, int64_t handled) {
    const Reading last = last_.value_or(Reading{browser_bytes, handled});
    last_ = {browser_bytes, handled};
    bytes_ = std::max<int64_t>(0, bytes_ + std::min(browser_bytes - last.browser_bytes, handled - last.handled));
    return bytes_;
  }

 private:
  struct Reading {
    int64_t browser_bytes = 0;
    int64_t handled = 0;
  };

  std::optional<Reading> last_;
  int64_t bytes_ = 0;
};

}  // namespace browserd
