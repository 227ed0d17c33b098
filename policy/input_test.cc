// The pure parts of input: what it would do, which keys it is, and whether it took.
#include "policy/approval.h"
#include "policy/entered_text.h"
#include "policy/keys.h"
#include "tests/support/matchers.h"

namespace browserd::testing {
namespace {

TEST(ApprovalTest, KnowsCommittingButtonsInManyLanguages) {
  for (const char* name : {"Buy now", "Place order", "Sign in", "Send", "Jetzt kaufen", "Payer 12 €", "Оплатить",
                           "購入する", "立即支付"}) {
    EXPECT_TRUE(SoundsLikeCommitting(name)) << name;
  }
  for (const char* name : {"Next", "Border colour", "Payroll", "Sender", "Bookmarks", ""})
    EXPECT_FALSE(SoundsLikeCommitting(name)) << name;
}

TEST(KeysTest, ParsesChords) {
  const auto names = [](const char* chord) {
    std::string joined;
    for (const Key& key : ParseChord(chord).value_or(std::vector<Key>())) joined += key.name + "|";
    return joined;
  };
  EXPECT_EQ(names("ctrl + shift + K"), "Control|Shift|k|");
  EXPECT_EQ(names("Control++"), "Control|+|");
  EXPECT_EQ(names("Space"), " |");
  EXPECT_EQ(names("F12"), "F12|");
  for (const char* chord : {"", "Control+", "a+b", "F13", "Enterr"})
    EXPECT_THAT(ParseChord(chord), HasCode("invalid_argument")) << chord;
}

TEST(EnteredTextTest, ToleratesDressingButNotChange) {
  using Pair = std::pair<const char*, const char*>;
  for (const auto& [entered, held] : {Pair{"5550100", "+1 (555) 0100"},
                                      {"sw1a1aa", "SW1A 1AA"},
                                      {"1200", "$1,200.00"},
                                      {"2.5", "2.50"},
                                      {"12", "12 kg"},
                                      {"", "(___) __"}}) {
    EXPECT_TRUE(IsReformatting(entered, held)) << entered << " " << held;
  }
  for (const auto& [entered, held] : {Pair{"new", "oldnew"},
                                      {"2.5", "25"},
                                      {"-3", "3"},
                                      {"a.b@c.com", "abccom"},
                                      {"1234.567", "1,234,567"},
                                      {"12", "120"},
                                      {"", "old"},
                                      {"?!", ""},
                                      {"100", "1.00"},
                                      {"5", "-5"}}) {
    EXPECT_FALSE(IsReformatting(entered, held)) << entered << " " << held;
  }
}

}  // namespace
}  // namespace browserd::testing
