#pragma once

#include <absl/status/status.h>
#include <absl/strings/str_cat.h>

#include <string_view>

#include "policy/error.h"

// Checks of a value against its stated limit. Each fails with `invalid_argument`.
namespace browserd {

// For session keys, users and other labels.
inline constexpr size_t kMaxLabelBytes = 256;
inline constexpr size_t kMaxSelectorBytes = 8192;
// Of a JSON value in a message. A level is three nested messages, and protobuf's parsers give up at 100.
inline constexpr int kMaxJsonLevels = 30;

template <typename Number>
absl::Status CheckRange(Number value, Number least, Number most, std::string_view name = "") {
  if (value >= least && value <= most) return absl::OkStatus();
  return Invalid(absl::StrCat(name, name.empty() ? "" : " ", "must be from ", least, " to ", most, ", not ", value));
}

inline absl::Status CheckSize(std::string_view value, size_t most, std::string_view name) {
  if (value.size() <= most) return absl::OkStatus();
  return Invalid(absl::StrCat(name, " has ", value.size(), " bytes; the limit is ", most));
}

inline absl::Status CheckSelector(std::string_view selector, std::string_view name) {
  if (selector.starts_with('-')) return Invalid(absl::StrCat(name, " must not start with \"-\""));
  return CheckSize(selector, kMaxSelectorBytes, name);
}

}  // namespace browserd
