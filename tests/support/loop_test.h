#pragma once

#include <memory>
#include <optional>

#include "engine/base/call.h"
#include "tests/support/matchers.h"

namespace browserd::testing {

// Runs the engine's loop by hand, so that a test decides the order of events and the time.
class LoopTest : public ::testing::Test {
 protected:
  // The result of a task, once it has one.
  template <typename Result>
  struct Outcome {
    std::shared_ptr<std::optional<Result>> value = std::make_shared<std::optional<Result>>();

    bool done() const { return value->has_value(); }
    Result get() const { return value->value_or(absl::UnknownError("still running")); }
  };

  template <typename Result>
  Outcome<Result> Start(asio::awaitable<Result> task) {
    const Outcome<Result> outcome;
    loop.Spawn(Keep(std::move(task), outcome.value));
    Settle();
    return outcome;
  }

  // For a task that waits for the real world: runs the loop until it is done.
  template <typename Result>
  Result Finish(asio::awaitable<Result> task) {
    const Outcome<Result> outcome = Start(std::move(task));
    while (!outcome.done() && loop.io().run_one() > 0) {
    }
    return outcome.get();
  }

  void Settle() {
    loop.io().restart();
    loop.io().poll();
  }

  void Skip(Duration duration) {
    loop.Skip(duration);
    Settle();
  }

  Loop loop;

 private:
  template <typename Result>
  static Job Keep(asio::awaitable<Result> task, std::shared_ptr<std::optional<Result>> value) {
    *value = co_await std::move(task);
  }
};

}  // namespace browserd::testing
