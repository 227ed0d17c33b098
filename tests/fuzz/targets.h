#pragma once

#include <absl/log/check.h>
#include <absl/strings/str_split.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "policy/error.h"
#include "policy/json.h"

namespace browserd::fuzz {

struct Target {
  std::string_view name;
  // Aborts if a property does not hold. False if the parser refused the input.
  bool (*check)(std::string_view input);
  // Inputs that the parser takes.
  std::vector<std::string> seeds;
};

std::vector<Target> PolicyTargets();
std::vector<Target> ProtocolTargets();

inline std::vector<Target> AllTargets() {
  std::vector<Target> targets = PolicyTargets();
  targets.append_range(ProtocolTargets());
  return targets;
}

// The first line, and the rest.
inline std::pair<std::string, std::string> TwoParts(std::string_view input) {
  return absl::StrSplit(input, absl::MaxSplits('\n', 1));
}

inline bool IsUtf8(std::string_view text) { return AsString(Json::parse(DumpJson(text))) == text; }

// Whether the parser took `input`. A refusal must blame the input, in words that a protobuf string can carry.
template <typename Result>
bool Taken(const Result& result, std::string_view input) {
  const absl::Status status = StatusOf(result);
  if (status.ok()) return true;
  CHECK(Is(status, code::kInvalid) && !status.message().empty()) << status;
  CHECK(IsUtf8(status.message()) || !IsUtf8(input)) << status;
  return false;
}

}  // namespace browserd::fuzz
