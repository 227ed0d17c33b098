#include "server/cli/help.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <numeric>

namespace browserd::cli {
namespace {

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      diagonal =
          std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string Examples(std::string_view examples) {
  return absl::StrCat(examples.contains('\n') ? "Examples:" : "Example:", "\n  browserd ",
                      absl::StrReplaceAll(examples, {{"\n", "\n  browserd "}}));
}

std::string Suggestion(std::string_view typed, const std::vector<std::string>& known) {
  const auto distance = [&](const std::string& name) { return EditDistance(typed, name); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  return nearest == known.end() || distance(*nearest) > 2 ? "" : absl::StrCat("; did you mean ", *nearest, "?");
}

}  // namespace browserd::cli
