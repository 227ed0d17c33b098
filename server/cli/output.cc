#include "server/cli/output.h"

#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <iostream>

#include "policy/error.h"
#include "server/cli/advice.h"
#include "server/cli/invocation.h"
#include "server/rpc/status.h"

namespace browserd::cli {

void PrintJson(const Json& json) { WriteLine(std::cout, DumpJson(json)); }

void PrintText(std::string_view text) {
  WriteLine(std::cout, isatty(STDOUT_FILENO) != 0 ? WithoutControls(text) : text);
}

void Remark(std::string_view text, Tone tone) {
  WriteLine(std::cerr, absl::StrCat(Tinted(Tone::kQuiet, "browserd:"), " ", Tinted(tone, WithoutControls(text))));
}

void Advise(std::string_view code) {
  if (const std::string_view advice = AdviceFor(code); !advice.empty()) Remark(advice);
}

int Fail(const absl::Status& failure, bool as_json) {
  if (as_json) {
    PrintJson(FailureJson(failure));
  } else {
    Remark(absl::StrCat(CodeOf(failure), ": ", failure.message()), Tone::kBad);
    Advise(CodeOf(failure));
  }
  return absl::IsInvalidArgument(failure) ? kWrongCall : kFailedWork;
}

}  // namespace browserd::cli
