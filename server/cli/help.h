#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace browserd::cli {

inline constexpr std::string_view kOverview = R"(Examples:
  browserd read https://example.com --format markdown
  browserd run "Find the price of the Pro plan" --start-url https://example.com
  browserd serve

`browserd SUBCOMMAND --help` has its flags. A client calls $BROWSERD_SERVER with
$BROWSERD_API_KEY, or else runs a server inside its own process.
The exit status is 0 for success, 1 for failed work and 2 for a wrong call.)";

// The foot of a subcommand's help. Each line of `examples` is the arguments of one.
std::string Examples(std::string_view examples);

// "; did you mean X?" if one of `known` is a slip away from `typed`, and otherwise empty.
std::string Suggestion(std::string_view typed, const std::vector<std::string>& known);

}  // namespace browserd::cli
