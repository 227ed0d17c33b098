#include "policy/egress_rules.h"

#include "tests/support/matchers.h"

namespace browserd::testing {
namespace {

TEST(DomainListTest, AWildcardCoversTheDomainAndItsSubdomainsOnly) {
  const absl::StatusOr<DomainList> list = DomainList::Parse({"*.Shop.example.", " exact.example ", "bücher.example"});
  ASSERT_TRUE(list.ok());
  for (const char* host : {"shop.example", "img.eu.shop.example", "exact.example", "xn--bcher-kva.example"}) {
    EXPECT_TRUE(list->Contains(host)) << host;
  }
  for (const char* host : {"myshop.example", "shop.example.test", "www.exact.example", "example"}) {
    EXPECT_FALSE(list->Contains(host)) << host;
  }
}

TEST(DomainListTest, RefusesWhatIsNotAHost) {
  for (const char* pattern :
       {"", "*", "a.*.example", "https://a.example", "a.example/x", "a.example:80", "*.10.0.0.1"}) {
    EXPECT_THAT(DomainList::Parse({pattern}), HasCode("invalid_argument")) << pattern;
  }
}

TEST(UrlTest, FindsTheHostThatABrowserWould) {
  const std::map<std::string, std::string> origins = {
      {" HTTPS://Shop.Example./a b?c#d\n", "https://shop.example"},
      {"http://faß.example:8080", "http://xn--fa-hia.example:8080"},
      {"http://a.example#@b.example", "http://a.example"},
      {"http://a.example?@b.example", "http://a.example"},
      {"http://[0:0::1]:80/", "http://[::1]"},
      {"http://0x7f.1/", "http://127.0.0.1"},
      {"http://under_score.example/", "http://under_score.example"},
  };
  for (const auto& [text, origin] : origins) EXPECT_EQ(ParsePageUrl(text).value_or(Url{}).Origin(), origin) << text;
  for (const std::string& text :
       {std::string("http://a.example\\@b.example"), std::string("http://a b/"), std::string("http://a.example:99999/"),
        "http://a.example/" + std::string(70'000, 'a')}) {
    EXPECT_THAT(ParsePageUrl(text), HasCode("invalid_argument")) << text.substr(0, 40);
  }
}

TEST(UrlTest, AHostThatIsNotTextIsRefusedInWordsThatAre) {
  EXPECT_THAT(ParsePageUrl("http://%C6.example/").status().message(), HasSubstr("\"\uFFFD.example\" is not a host"));
}

TEST(EgressRulesTest, AnExemptionCoversOnlyWhatItNames) {
  const EgressRules rules{.private_hosts =
                              PrivateHosts::Parse({"wiki", "*.corp.example", "10.20.0.0/16", "[::1]"}).value()};
  const auto verdict = [&](const char* host, const char* text) {
    const std::optional<Address> address = Address::Parse(text);
    return address ? CodeOf(rules.CheckHost(host)) + CodeOf(rules.CheckAddress(host, *address)) : "unparsed";
  };
  EXPECT_EQ(verdict("wiki", "192.168.0.1"), "");
  EXPECT_EQ(verdict("a.corp.example", "192.168.0.1"), "");
  EXPECT_EQ(verdict("any.example", "10.20.1.1"), "");
  EXPECT_EQ(verdict("::1", "::1"), "");
  EXPECT_EQ(verdict("any.example", "10.21.1.1"), "blocked_private_host");
  EXPECT_EQ(verdict("mail", "10.20.1.1"), "blocked_private_host");
}

}  // namespace
}  // namespace browserd::testing
