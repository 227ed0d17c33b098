#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace browserd {

// A documented error code, and the gRPC status that goes with it.
struct ErrorCode {
  std::string_view name;
  absl::StatusCode status;
};

namespace code {
using enum absl::StatusCode;
inline constexpr ErrorCode kBlockedDomain{"blocked_domain", kPermissionDenied};
inline constexpr ErrorCode kBlockedPrivateHost{"blocked_private_host", kPermissionDenied};
inline constexpr ErrorCode kBlockedScheme{"blocked_scheme", kPermissionDenied};
inline constexpr ErrorCode kBotWall{"BROWSER_BOT_WALL", kFailedPrecondition};
inline constexpr ErrorCode kBrowserDisabled{"BROWSER_DISABLED", kFailedPrecondition};
inline constexpr ErrorCode kBrowserNotFound{"BROWSER_PROFILE_NOT_FOUND", kNotFound};
inline constexpr ErrorCode kCallCancelled{"cancelled", kCancelled};
inline constexpr ErrorCode kConfirmationRequired{"confirmation_required", kFailedPrecondition};
inline constexpr ErrorCode kCostCap{"cost_cap", kResourceExhausted};
inline constexpr ErrorCode kDomainNotAllowed{"BROWSER_DOMAIN_NOT_ALLOWED", kPermissionDenied};
inline constexpr ErrorCode kEngineError{"engine_error", kFailedPrecondition};
inline constexpr ErrorCode kEngineUnavailable{"engine_unavailable", kUnavailable};
inline constexpr ErrorCode kForbidden{"permission_denied", kPermissionDenied};
inline constexpr ErrorCode kHttpError{"http_error", kFailedPrecondition};
inline constexpr ErrorCode kInvalidTask{"BROWSER_EXECUTE_INVALID_INPUT", kInvalidArgument};
inline constexpr ErrorCode kInvalid{"invalid_argument", kInvalidArgument};
inline constexpr ErrorCode kModelFailed{"model_failed", kUnavailable};
inline constexpr ErrorCode kModelNotAvailable{"MODEL_NOT_AVAILABLE", kFailedPrecondition};
inline constexpr ErrorCode kNoChromium{"BROWSER_WORKER_NOT_CONFIGURED", kFailedPrecondition};
inline constexpr ErrorCode kNoPage{"no_page", kFailedPrecondition};
inline constexpr ErrorCode kNoSuchThing{"not_found", kNotFound};
inline constexpr ErrorCode kRateLimited{"rate_limited", kResourceExhausted};
inline constexpr ErrorCode kSchemaMismatch{"BROWSER_OUTPUT_SCHEMA_MISMATCH", kFailedPrecondition};
inline constexpr ErrorCode kSessionCap{"session_cap", kResourceExhausted};
inline constexpr ErrorCode kSessionLost{"session_lost", kAborted};
inline constexpr ErrorCode kShuttingDown{"BROWSER_UNAVAILABLE", kUnavailable};
inline constexpr ErrorCode kSpendCap{"spend_cap", kResourceExhausted};
inline constexpr ErrorCode kStepwiseUnsupported{"BROWSER_STEPWISE_UNSUPPORTED", kUnimplemented};
inline constexpr ErrorCode kStoreUnavailable{"store_unavailable", kUnavailable};
inline constexpr ErrorCode kTimeout{"timeout", kDeadlineExceeded};
inline constexpr ErrorCode kTooManyRuns{"BROWSER_EXECUTE_CONCURRENCY", kResourceExhausted};
inline constexpr ErrorCode kUnknownCaller{"unauthenticated", kUnauthenticated};
inline constexpr ErrorCode kUnreachable{"unreachable", kUnavailable};
inline constexpr ErrorCode kUnsupported{"unsupported", kUnimplemented};
}  // namespace code

// A failure as callers see it. `reason` refines the code, so that nobody has to parse the message.
absl::Status Error(ErrorCode code, std::string_view message, std::string_view reason = "");
absl::Status Invalid(std::string_view message);

// A status that did not come from Error() counts as `engine_error`.
std::string CodeOf(const absl::Status& status);
std::string ReasonOf(const absl::Status& status);
bool Is(const absl::Status& status, ErrorCode code);

// Further facts, which travel in ErrorInfo's metadata.
absl::Status WithDetail(absl::Status status, std::string_view name, std::string_view value);
std::string DetailOf(const absl::Status& status, std::string_view name);

// Says when a refused call is worth trying again.
absl::Status RetryAfter(const absl::Status& status, std::chrono::milliseconds delay);
std::optional<int> RetryAfterMsOf(const absl::Status& status);

// The same failure with "`context`: " before its message.
absl::Status WithContext(const absl::Status& status, std::string_view context);
absl::Status WithMessage(const absl::Status& status, std::string_view message);

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

}  // namespace browserd

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and declarations.
#define BROWSERD_JOIN_NOW(a, b) a##b
#define BROWSERD_JOIN(a, b) BROWSERD_JOIN_NOW(a, b)
#define BROWSERD_CHECK(leave, ...)                                                   \
  do {                                                                               \
    if (absl::Status failure_ = ::browserd::StatusOf(__VA_ARGS__); !failure_.ok()) { \
      leave failure_;                                                                \
    }                                                                                \
  } while (false)
#define BROWSERD_ASSIGN(leave, result, target, ...)   \
  auto result = (__VA_ARGS__);                        \
  if (!result.ok()) leave std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define RETURN_IF_ERROR(...) BROWSERD_CHECK(return, __VA_ARGS__)
#define ASSIGN_OR_RETURN(target, ...) BROWSERD_ASSIGN(return, BROWSERD_JOIN(result_, __LINE__), target, __VA_ARGS__)
