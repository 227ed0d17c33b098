#include "engine/base/loop.h"

#include <absl/time/clock.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "engine/base/log.h"

namespace browserd {
namespace {

Job Run(const std::function<void()>& work) {
  work();
  co_return;
}

void LogException(const std::exception_ptr& thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    Log(spdlog::level::err, "task.failed", {{"error", error.what()}});
  }
}

}  // namespace

std::string Loop::Timestamp(Instant instant) const {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now() + absl::FromChrono(instant - Now()), absl::UTCTimeZone());
}

void Loop::Skip(Duration duration) {
  skipped_ += duration;
  skipped_signal_.Emit();
}

void Loop::Post(std::move_only_function<void()> work) { asio::post(io_, std::move(work)); }

void Loop::Spawn(Job job) {
  // co_spawn alone would start the job inside its caller.
  Post([this, job = std::move(job)] mutable { asio::co_spawn(io_, std::move(job), LogException); });
}

Job Loop::Offload(std::function<void()> work) { co_await asio::co_spawn(workers_, Run(work), asio::use_awaitable); }

}  // namespace browserd
