#pragma once

#include <absl/status/status.h>

#include <string_view>

#include "policy/json.h"
#include "server/cli/terminal.h"

namespace browserd::cli {

// One line on stdout, flushed.
void PrintJson(const Json& json);

// Text from a page on stdout. A terminal gets none of its control characters, which it would obey.
void PrintText(std::string_view text);

// A remark for the person, on stderr.
void Remark(std::string_view text, Tone tone = Tone::kPlain);

// Says what to do next about that code, if there is anything to say.
void Advise(std::string_view code);

// Reports a failure as JSON or in words, and gives the exit status for it.
int Fail(const absl::Status& failure, bool as_json);

}  // namespace browserd::cli
