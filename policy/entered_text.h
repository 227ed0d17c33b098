#pragma once

#include <string_view>

// Whether a field took what was entered, allowing for the ways in which fields dress text up.
namespace browserd {

// The same letters and digits with other case, spacing and separators, or with a short prefix, a unit or trailing
// zeros.
bool IsReformatting(std::string_view entered, std::string_view held);

// For secrets, which may be put in groups as a card number is, but not changed.
bool ShowsExactly(std::string_view entered, std::string_view held);

// Whether `after` is `before` with `typed` added, or completed by the page.
bool ShowsTyping(std::string_view before, std::string_view typed, std::string_view after);

}  // namespace browserd
