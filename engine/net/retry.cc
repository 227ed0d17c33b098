#include "engine/net/retry.h"

#include <absl/random/random.h>
#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

namespace browserd {

bool IsWorthRetrying(const HttpResponse& response) {
  const std::string advice = response.Header("x-should-retry");
  if (advice == "true" || advice == "false") return advice == "true";
  // An empty account does not fill by waiting.
  if (response.status == 429) return !response.body.contains("insufficient_quota");
  return response.status == 408 || response.status == 409 || response.status >= 500;
}

std::optional<Duration> RequestedWait(const HttpResponse& response) {
  const std::string after = response.Header("retry-after");
  double seconds = -1;
  if (double number = 0; absl::SimpleAtod(response.Header("retry-after-ms"), &number)) {
    seconds = number / 1000;
  } else if (absl::SimpleAtod(after, &number)) {
    seconds = number;
  } else if (absl::Time date; absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", after, &date, nullptr)) {
    seconds = absl::ToDoubleSeconds(date - absl::Now());
  }
  if (!(seconds >= 0)) return std::nullopt;
  return absl::ToChronoNanoseconds(std::min(absl::Seconds(seconds), absl::Hours(24)));
}

Duration Backoff(int retries) {
  return std::chrono::duration_cast<Duration>(500ms * (1 << retries) * absl::Uniform(absl::BitGen(), 0.75, 1.0));
}

}  // namespace browserd
