#include "server/cli/asking.h"

#include <absl/strings/str_join.h>

#include <algorithm>

namespace browserd::cli {

// A line break in a name or URL must not pass for another row.
std::string Cell(const std::string& text) {
  if (text.empty()) return "-";
  return std::ranges::any_of(text, absl::ascii_iscntrl) ? DumpJson(text) : text;
}

void PrintTable(std::vector<std::vector<std::string>> rows) {
  std::vector<size_t> widths(rows.front().size());
  for (auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], (row[i] = Cell(row[i])).size());
  }
  for (auto& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) row[i].resize(widths[i], ' ');
    PrintText(absl::StrJoin(row, "  "));
  }
}

}  // namespace browserd::cli
