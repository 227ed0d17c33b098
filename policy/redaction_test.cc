#include "policy/redaction.h"

#include <gtest/gtest.h>

namespace browserd {
namespace {

TEST(RedactionTest, MasksSecretsAndKeepsTheRest) {
  EXPECT_EQ(RedactText("https://ann:pw@a.example/p?q=pears&access_token=abc&key=1&monkey=2#code=x"),
            "https://[redacted]@a.example/p?q=pears&access_token=[redacted]&key=[redacted]&monkey=2#code=[redacted]");
  EXPECT_EQ(RedactText("https://a.example/reset/0123456789abcdef0123456789abcdef"),
            "https://a.example/reset/[redacted]");
  EXPECT_EQ(RedactText("https://ann@a.example:p@ss@b.example/@c"), "https://[redacted]@b.example/@c");
  EXPECT_EQ(RedactText("said Bearer abcdefgh12 and sk-abcdefghijklmnop"), "said [redacted] and [redacted]");
}

}  // namespace
}  // namespace browserd
