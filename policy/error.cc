#include "policy/error.h"

#include <absl/strings/cord.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

namespace browserd {

absl::Status Error(ErrorCode code, std::string_view message, std::string_view reason) {
  absl::Status status = WithDetail(absl::Status(code.status, message), "code", code.name);
  return reason.empty() ? status : WithDetail(status, "reason", reason);
}

absl::Status Invalid(std::string_view message) { return Error(code::kInvalid, message); }

std::string CodeOf(const absl::Status& status) {
  std::string name = DetailOf(status, "code");
  return name.empty() && !status.ok() ? std::string(code::kEngineError.name) : name;
}

std::string ReasonOf(const absl::Status& status) { return DetailOf(status, "reason"); }

bool Is(const absl::Status& status, ErrorCode code) { return CodeOf(status) == code.name; }

absl::Status WithDetail(absl::Status status, std::string_view name, std::string_view value) {
  status.SetPayload(name, absl::Cord(value));
  return status;
}

std::string DetailOf(const absl::Status& status, std::string_view name) {
  return std::string(status.GetPayload(name).value_or(absl::Cord()));
}

absl::Status RetryAfter(const absl::Status& status, std::chrono::milliseconds delay) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(delay).count();
  return WithDetail(WithMessage(status, absl::StrCat(status.message(), "; try again in ", seconds, " s")),
                    "retryAfterMs", absl::StrCat(delay.count()));
}

std::optional<int> RetryAfterMsOf(const absl::Status& status) {
  int delay = 0;
  return absl::SimpleAtoi(DetailOf(status, "retryAfterMs"), &delay) ? std::optional(delay) : std::nullopt;
}

absl::Status WithContext(const absl::Status& status, std::string_view context) {
  return WithMessage(status, absl::StrCat(context, ": ", status.message()));
}

absl::Status WithMessage(const absl::Status& status, std::string_view message) {
  absl::Status result(status.code(), message);
  status.ForEachPayload([&](std::string_view name, const absl::Cord& value) { result.SetPayload(name, value); });
  return result;
}

}  // namespace browserd
