#pragma once

#include <functional>
#include <thread>

namespace browserd::cli {

// Call before any thread starts, so that SIGINT and SIGTERM are only ever received by the functions below.
void BlockStopSignals();

// Gives its number.
int AwaitStopSignal();

// Runs `listener` on another thread at the first stop signal. A second signal ends the program at once.
class StopListener {
 public:
  explicit StopListener(std::function<void()> listener);
  StopListener(const StopListener&) = delete;
  StopListener& operator=(const StopListener&) = delete;
  ~StopListener();

 private:
  std::jthread thread_;
};

}  // namespace browserd::cli
