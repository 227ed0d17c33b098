#pragma once

#include <string>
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

// Whether a field for money has taken an amount's last two digits for its cents: "125" or "12.5" for "1.25".
bool ReadsAsCents(std::string_view entered, std::string_view held);

// Such an amount with both of its decimals.
std::string WithCents(std::string_view entered);

}  // namespace browserd
