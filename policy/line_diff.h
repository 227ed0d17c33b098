#pragma once

#include <string>
#include <string_view>

namespace browserd {

struct LineDiff {
  // Lines that went start with "-", and lines that came with "+".
  std::string text;
  int additions = 0;
  int removals = 0;
  int unchanged = 0;
};

// Takes n log n time whatever a page does, at the price of not always being the shortest diff.
LineDiff DiffLines(std::string_view before, std::string_view after);

}  // namespace browserd
