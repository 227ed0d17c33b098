#pragma once

#include <string_view>

namespace browserd::cli {

// What a person at the command line can do about a failure's code, or a run's stop reason. Empty where the server's
// own message says it.
std::string_view AdviceFor(std::string_view code);

}  // namespace browserd::cli
