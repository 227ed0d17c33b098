#include <absl/strings/str_cat.h>

#include "server/cli/asking.h"

namespace browserd::cli {
namespace {

void PrintPage(const v1::ReadResponse& page) {
  PrintText(page.content());
  if (page.status() >= 400) Remark(absl::StrCat("the page answered HTTP ", page.status()), Tone::kWarning);
  if (page.blocked()) Remark(absl::StrCat(Spelling(page.blocker()), ": ", page.blocker_guidance()), Tone::kWarning);
  if (page.truncated()) Remark("this is only part of the content; narrow it with --selector", Tone::kWarning);
}

}  // namespace

int Read(const Invocation& invocation) {
  const Progress progress("reading");
  return Ask<v1::ReadRequest, v1::ReadResponse>(invocation, "Browser/Read", PrintPage);
}

}  // namespace browserd::cli
