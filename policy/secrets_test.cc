#include "policy/secrets.h"

#include "policy/variables.h"
#include "tests/support/matchers.h"

namespace browserd::testing {
namespace {

TEST(SecretsTest, FindsAValueHoweverAPageEchoesIt) {
  Secrets secrets;
  ASSERT_TRUE(secrets.Add("key", "pä\"ss w&rd").ok());
  ASSERT_TRUE(secrets.Add("card", "4111111111111111").ok());
  ASSERT_TRUE(secrets.Add("pin", "12").ok());
  for (const char* echo : {"pä\"ss w&rd", "PÄ\"SS W&RD", "p%C3%A4%22ss+w%26rd", "p&auml;&quot;ss w&amp;rd",
                           "pä\\\"ss w&rd", "cMOkInNzIHcmcmQ="}) {
    EXPECT_EQ(secrets.Redact(absl::StrCat("a", echo, "b")), "a%key%b") << echo;
  }
  EXPECT_EQ(secrets.Redact("4111 1111-1111 1111, 41111111… and 411111"), "%card%, %card%… and %card%");
  EXPECT_EQ(secrets.Redact("12 of @e12 in 2012"), "%pin% of @e12 in 2012");
  EXPECT_TRUE(secrets.Add("long", std::string(4096, '&')).ok());
  EXPECT_THAT(secrets.Add("longer", std::string(4097, 'a')), HasCode("invalid_argument"));
}

TEST(SecretsTest, FindsAValueWithAnyKindOfSpaceInIt) {
  for (const char* value : {"open sesame", "open\tsesame", "open\r\nsesame", "open\vsesame", "open\fsesame"}) {
    Secrets secrets;
    ASSERT_TRUE(secrets.Add("key", value).ok());
    EXPECT_EQ(secrets.Redact(value), "%key%") << value;
  }
}

TEST(VariablesTest, AreFilledInOnceAndOnlyOnTheirSite) {
  Variables variables;
  variables.Add("a", "%b%", DomainList::SiteOf("https://www.shop.co.uk/"));
  variables.Add("b", "x", DomainList::SiteOf("https://ann.github.io/"));
  EXPECT_EQ(variables.FillIn("100% %a% %c%", "https://pay.shop.co.uk").value_or(""), "100% %b% %c%");
  EXPECT_THAT(variables.FillIn("%a%", "https://other.co.uk"), HasCode("blocked_domain"));
  EXPECT_THAT(variables.FillIn("%b%", "https://eve.github.io"), HasCode("blocked_domain"));
  EXPECT_THAT(variables.FillIn("%a%", "null"), HasCode("blocked_domain"));
}

}  // namespace
}  // namespace browserd::testing
