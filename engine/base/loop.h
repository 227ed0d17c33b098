#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>
#include <chrono>
#include <functional>
#include <optional>

#include "engine/base/signal.h"
#include "engine/base/task.h"

namespace browserd {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""min;
using Duration = std::chrono::steady_clock::duration;
using Instant = std::chrono::steady_clock::time_point;

inline int64_t Millis(Duration duration) { return duration / 1ms; }

// The one thread that owns the engine, and its clock. Only Post() and Spawn() may be called from other threads.
class Loop {
 public:
  asio::io_context& io() { return io_; }

  Instant Now() const { return std::chrono::steady_clock::now() + skipped_; }

  // An instant by the calendar, as RFC 3339.
  std::string Timestamp(Instant instant) const;

  // Moves the clock forward, so that tests need not wait for a limit.
  void Skip(Duration duration);
  Signal<>& skipped() { return skipped_signal_; }

  void Post(std::move_only_function<void()> work);

  // Runs `job` in the background. An exception from it is logged.
  void Spawn(Job job);

  // Runs slow or blocking work on another thread, and resumes here.
  Job Offload(std::function<void()> work);

 private:
  asio::io_context io_{1};
  asio::thread_pool workers_{2};
  Duration skipped_{};
  Signal<> skipped_signal_;
};

}  // namespace browserd
