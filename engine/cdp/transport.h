#pragma once

#include <string>

#include "engine/base/task.h"

namespace browserd::cdp {

inline constexpr size_t kMaxMessageBytes = size_t{256} << 20U;

// The protocol's error numbers.
inline constexpr int kServerError = -32000;
inline constexpr int kSessionNotFound = -32001;
inline constexpr int kMethodNotFound = -32601;

// Carries whole CDP messages to and from a browser.
class Transport {
 public:
  virtual ~Transport() = default;

  // The next message. Fails once the other side has gone or Close() was called.
  virtual Task<std::string> Receive() = 0;

  // Queues a message. A failure shows in Receive().
  virtual void Send(std::string message) = 0;

  virtual void Close() = 0;
};

}  // namespace browserd::cdp
