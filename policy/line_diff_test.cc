#include "policy/line_diff.h"

#include <gtest/gtest.h>

namespace browserd {
namespace {

TEST(LineDiffTest, ShowsInsertionsRemovalsAndMoves) {
  EXPECT_EQ(DiffLines("a\nx\nb\nx\nc", "a\nx\nx\nb\nx\nd").text, "+x\n-c\n+d");
  EXPECT_EQ(DiffLines("a\nb\nc", "c\na\nb").text, "+c\n-c");
  EXPECT_EQ(DiffLines("a\r\nb\r\n", "a\nb").unchanged, 2);
  EXPECT_EQ(DiffLines("", "a").additions, 1);
}

}  // namespace
}  // namespace browserd
