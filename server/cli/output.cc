#include "server/cli/output.h"

#include <absl/strings/str_cat.h>
#include <re2/re2.h>
#include <unistd.h>

#include <iostream>

#include "policy/error.h"
#include "server/cli/invocation.h"
#include "server/rpc/status.h"

namespace browserd::cli {
namespace {

std::string WithoutControls(std::string_view text) {
  static constexpr LazyRE2 kControl = {R"([\x00-\x08\x0B-\x1F\x7F-\x9F])"};
  std::string safe(text);
  RE2::GlobalReplace(&safe, *kControl, "\uFFFD");
  return safe;
}

}  // namespace

void PrintJson(const Json& json) { std::cout << DumpJson(json) << '\n' << std::flush; }

void PrintText(std::string_view text) {
  std::cout << (isatty(STDOUT_FILENO) != 0 ? WithoutControls(text) : text) << '\n' << std::flush;
}

void Remark(std::string_view text) { std::cerr << absl::StrCat("browserd: ", WithoutControls(text), "\n"); }

int Fail(const absl::Status& failure, bool as_json) {
  if (as_json) {
    PrintJson(FailureJson(failure));
  } else {
    Remark(absl::StrCat(CodeOf(failure), ": ", failure.message()));
  }
  return absl::IsInvalidArgument(failure) ? kWrongCall : kFailedWork;
}

}  // namespace browserd::cli
