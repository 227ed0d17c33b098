#include "tools/docs/reference.h"

#include <gtest/gtest.h>

#include "tests/support/files.h"

namespace browserd::testing {
namespace {

TEST(ReferenceTest, TheGeneratedPagesAreCurrent) {
  constexpr const char* kAdvice = "run tools/docs/update";
  EXPECT_TRUE(Contents("docs/commands.md") == CommandReference()) << kAdvice;
  EXPECT_TRUE(Contents("docs/rpcs.md") == CallReference()) << kAdvice;
  EXPECT_TRUE(Contents("docs/configuration.md") == ConfigurationReference()) << kAdvice;
  EXPECT_TRUE(Contents("docs/limits.md") == WithFieldLimits(Contents("docs/limits.md"))) << kAdvice;
}

}  // namespace
}  // namespace browserd::testing
