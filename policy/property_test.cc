// Rules that must hold for every input, tried on many made-up ones. The seed is fixed, so a failure repeats.
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <random>
#include <set>

#include "policy/approval.h"
#include "policy/browser_narrowing.h"
#include "policy/proto_json.h"
#include "policy/redaction.h"
#include "policy/secrets.h"
#include "tests/support/matchers.h"

namespace browserd::testing {
namespace {

constexpr int kRounds = 1000;

class PropertyTest : public ::testing::Test {
 protected:
  uint32_t Bits() { return static_cast<uint32_t>(random_()); }
  uint32_t Below(size_t bound) { return Bits() % bound; }
  bool Coin() { return Below(2) == 0; }

  template <typename T = std::string>
  T OneOf(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

  // One of the ways that a URL's host can name this IPv4 address.
  std::string SpellingOf(uint32_t bits) {
    if (Below(5) == 0) return absl::StrFormat("[::ffff:%x:%x]", bits >> 16U, bits & 0xFFFFU);
    const auto number = [&](uint32_t value) {
      return OneOf({absl::StrCat(value), absl::StrFormat("0x%X", value), absl::StrFormat("0%o", value)});
    };
    std::string text;
    uint32_t left = 32;
    for (uint32_t dots = Below(4); dots > 0; --dots) {
      left -= 8;
      text += number((bits >> left) & 0xFFU);
      text += OneOf({".", ".", "。", "%2E"});
    }
    text += number(bits & (~0U >> (32 - left)));
    return text + OneOf({"", "."});
  }

  // Few labels, some of which end like others, so that names often nearly match.
  std::string Host() {
    std::string host = "example";
    for (uint32_t labels = 1 + Below(3); labels > 0; --labels) host = OneOf({"a.", "b.", "ab."}) + host;
    return host;
  }

  std::vector<std::string> Patterns() {
    std::vector<std::string> patterns(Below(4));
    for (std::string& pattern : patterns) pattern = Host();
    for (std::string& pattern : patterns) pattern.insert(0, Coin() ? "*." : "");
    return patterns;
  }

  Categories SomeCategories() {
    Categories categories;
    for (uint32_t count = Below(4); count > 0; --count) {
      categories.insert(static_cast<v1::Category>(1 + Below(v1::Category_MAX)));
    }
    return categories;
  }

  v1::BrowserSettings SomeSettings() {
    v1::BrowserSettings settings;
    settings.set_name("n");
    for (const std::string& pattern : Patterns()) settings.add_allowed_domains(pattern);
    for (const v1::Category category : SomeCategories()) settings.add_confirm_actions(category);
    if (Below(3) == 0) settings.add_credentials(OneOf({"*", "bank", "shop"}));
    if (Below(3) == 0) settings.set_allow_scripts(Coin());
    if (Below(3) == 0) settings.set_persist(Coin());
    if (Below(3) == 0) settings.set_max_session_minutes(OneOf<int>({1, 10, 60}));
    if (Below(3) == 0) settings.set_log_content(static_cast<v1::BrowserSettings::LogContent>(1 + Below(3)));
    if (Below(9) == 0) settings.set_proxy(OneOf({"http://one.example:1", "http://two.example:2"}));
    return settings;
  }

  Subject SomeSubject() {
    return {.name = OneOf({"", "Next", "Pay now", "Jetzt kaufen"}),
            .role = OneOf({"", "button", "link", "textbox", "checkbox", "option", "combobox"}),
            .submits = Coin(),
            .link = OneOf({"", "https://a.example/"}),
            .editable = Coin(),
            .multiline = Coin()};
  }

  // As single characters.
  std::vector<std::string> Password() {
    std::vector<std::string> characters(8 + Below(12));
    for (std::string& character : characters) {
      character = OneOf({"q", "Z", "x", "7", "0", "&", "\"", "\\", "%", "+", "/", ".", "(", "<", "@", "ü", "密"});
    }
    return characters;
  }

 private:
  std::mt19937 random_{20270104};
};

std::string Dotted(uint32_t bits) {
  return absl::StrFormat("%d.%d.%d.%d", bits >> 24U, (bits >> 16U) & 0xFFU, (bits >> 8U) & 0xFFU, bits & 0xFFU);
}

std::string PercentEncoded(std::string_view text) {
  std::string encoded;
  for (const char byte : text) {
    encoded += absl::ascii_isalnum(byte) ? std::string(1, byte) : absl::StrFormat("%%%02X", static_cast<uint8_t>(byte));
  }
  return encoded;
}

TEST_F(PropertyTest, APrivateAddressIsRefusedHoweverItIsSpelledOrWrapped) {
  const std::vector<std::pair<uint32_t, uint32_t>> blocks = {{0x0000'0000, 8},  {0x0A00'0000, 8},  {0x6440'0000, 10},
                                                             {0x7F00'0000, 8},  {0xA9FE'0000, 16}, {0xAC10'0000, 12},
                                                             {0xC0A8'0000, 16}, {0xE000'0000, 3}};
  for (int round = 0; round < kRounds; ++round) {
    const auto [start, prefix] = OneOf(blocks);
    const uint32_t bits = start | (OneOf<uint32_t>({Bits(), 0, ~0U}) >> prefix);
    const std::string groups = absl::StrFormat("%x:%x", bits >> 16U, bits & 0xFFFFU);
    for (const std::string& host : {SpellingOf(bits), "[::" + groups + "]", "[64:ff9b::" + groups + "]",
                                    "[2002:" + groups + "::1]", "[2600::5efe:" + groups + "]"}) {
      ASSERT_THAT(EgressRules().CheckCallerUrl("http://" + host), HasCode("blocked_private_host")) << host;
    }
    ASSERT_FALSE(EgressRules().CheckAddress("shop.example", Address::Parse(Dotted(bits)).value()).ok()) << Dotted(bits);
  }
}

TEST_F(PropertyTest, AnExemptionCoversItsRangeAndNothingElse) {
  for (int round = 0; round < kRounds; ++round) {
    const uint32_t start = 0x0A00'0000 | (Bits() >> 8U);
    const uint32_t prefix = 8 + Below(25);
    const uint32_t bits = start ^ (1U << Below(24));
    const std::string range = absl::StrCat(Dotted(start), "/", prefix);
    const std::string host = SpellingOf(bits);
    const EgressRules rules = {.private_hosts = PrivateHosts::Parse({range}).value()};
    ASSERT_EQ(ParsePageUrl("http://" + host).value().server.host, Dotted(bits)) << host;
    ASSERT_EQ(rules.CheckCallerUrl("http://" + host).ok(), (start ^ bits) >> (32 - prefix) == 0)
        << range << " " << host;
  }
}

TEST_F(PropertyTest, AHostMustBeOnEveryList) {
  int allowed = 0;
  for (int round = 0; round < kRounds; ++round) {
    const std::string host = Host();
    std::set<std::string> covering = {host, "*." + host};
    for (size_t dot = 0; (dot = host.find('.', dot + 1)) != std::string::npos;) covering.insert("*" + host.substr(dot));
    EgressRules rules;
    bool expected = true;
    for (const std::vector<std::string>& list : {Patterns(), Patterns()}) {
      rules = rules.NarrowedTo(DomainList::Parse(list).value());
      expected &= list.empty() || std::ranges::any_of(list, [&](const auto& one) { return covering.contains(one); });
    }
    const std::string url = "https://" + OneOf({host, absl::AsciiStrToUpper(host), host + ".:8443"}) + "/@a.example";
    ASSERT_EQ(rules.CheckCallerUrl(url).ok(), expected) << url;
    allowed += expected ? 1 : 0;
  }
  EXPECT_GT(allowed, kRounds / 20);
}

TEST_F(PropertyTest, ANarrowedBrowserCanDoNothingThatItsBaseCannot) {
  int taken = 0;
  for (int round = 0; round < kRounds; ++round) {
    const BrowserProfile base = BrowserProfile::From(SomeSettings(), {}, "").value();
    const v1::BrowserSettings wanted = SomeSettings();
    const absl::StatusOr<BrowserProfile> narrowed = Narrow(base, wanted);
    if (!narrowed.ok()) continue;
    ++taken;
    SCOPED_TRACE(Json({ToJson(base.given), ToJson(wanted)}));
    const v1::BrowserSettings& before = base.settings;
    const v1::BrowserSettings& after = narrowed->settings;
    for (int tries = 0; tries < 40; ++tries) {
      const std::string host = Host();
      ASSERT_LE(narrowed->egress.CheckHost(host).ok(), base.egress.CheckHost(host).ok()) << host;
    }
    for (const int category : before.confirm_actions())
      ASSERT_THAT(after.confirm_actions(), ::testing::Contains(category));
    for (const std::string& name : after.credentials()) {
      ASSERT_THAT(before.credentials(), ::testing::Contains(::testing::AnyOf(name, "*")));
    }
    ASSERT_LE(after.allow_scripts(), before.allow_scripts());
    ASSERT_EQ(after.proxy(), before.proxy());
    if (base.given.has_persist()) ASSERT_LE(after.persist(), before.persist());
    if (base.given.has_log_content()) ASSERT_LE(after.log_content(), before.log_content());
    if (base.given.has_max_session_minutes()) ASSERT_LE(after.max_session_minutes(), before.max_session_minutes());
  }
  EXPECT_GT(taken, kRounds / 10);
}

TEST_F(PropertyTest, AnInputIsHeldExactlyWhenItDoesSomethingListed) {
  for (int round = 0; round < 10 * kRounds; ++round) {
    const Input input = {.kind = static_cast<Input::Kind>(Below(static_cast<size_t>(Input::Kind::kLogin) + 1)),
                         .text = OneOf({"Enter", " ", "a", "ArrowDown", "Tab", "two\nlines"})};
    const Subject subject = SomeSubject();
    const Categories listed = SomeCategories();
    const Categories done = CategoriesOf(input, subject);
    const bool expected = (input.kind == Input::Kind::kScript && !listed.empty()) ||
                          std::ranges::any_of(done, [&](v1::Category one) { return listed.contains(one); });
    const v1::Category held = CategoryToHold(input, subject, listed);
    ASSERT_EQ(held != v1::CATEGORY_UNSPECIFIED, expected) << "round " << round;
    ASSERT_TRUE(!expected || done.contains(held)) << "round " << round;
  }
}

TEST_F(PropertyTest, TheKeyboardIsNoWayRoundAHeldClick) {
  using enum Input::Kind;
  for (int round = 0; round < kRounds; ++round) {
    Subject subject = SomeSubject();
    subject.editable = false;
    const Categories listed = SomeCategories();
    if (subject.role.empty() || CategoryToHold({.kind = kPointer}, subject, listed) == v1::CATEGORY_UNSPECIFIED)
      continue;
    for (const Input& input : std::vector<Input>{
             {kKey, "", "Enter"}, {kKey, "", " "}, {kTyping, "", "a b"}, {kTyping, "", "a\r"}, {kUpload}, {kScript}}) {
      ASSERT_NE(CategoryToHold(input, subject, listed), v1::CATEGORY_UNSPECIFIED) << subject.role << input.text;
    }
  }
}

TEST_F(PropertyTest, AValueIsMaskedInEveryFormThatAPageEchoes) {
  for (int round = 0; round < kRounds / 10; ++round) {
    const std::vector<std::string> characters = Password();
    const std::string value = absl::StrJoin(characters, "");
    Secrets secrets;
    ASSERT_TRUE(secrets.Add("v", value).ok()) << value;
    const std::string quoted = DumpJson(value);
    const std::string start = absl::StrJoin(characters.begin(), characters.begin() + 5 + Below(3), "");
    for (const std::string& echo :
         {value, absl::AsciiStrToUpper(value), absl::StrJoin(characters, OneOf({" ", "-", "\n"})),
          PercentEncoded(value), PercentEncoded(PercentEncoded(value)), quoted.substr(1, quoted.size() - 2),
          absl::Base64Escape(value),
          absl::StrReplaceAll(value, {{"&", "&amp;"}, {"<", "&lt;"}, {"\"", "&#34;"}, {"ü", "&uuml;"}}), start}) {
      // Part of an escape at either end may be left, which tells nothing of the rest.
      ASSERT_THAT(secrets.Redact("Hello, " + echo + "… bye"), ::testing::MatchesRegex("Hello, .{0,4}%v%.{0,4}… bye"))
          << value << " as " << echo;
    }
  }
}

TEST_F(PropertyTest, APasswordIsMaskedWhereverItStartsInBase64) {
  for (int round = 0; round < kRounds / 10; ++round) {
    const std::string password = absl::StrJoin(Password(), "");
    Secrets secrets;
    ASSERT_TRUE(secrets.AddPassword(password).ok()) << password;
    const std::string user(Below(6), 'u');
    const std::string token = absl::Base64Escape(user + ":" + password + OneOf({"", ";"}));
    const std::string left = absl::StrReplaceAll(secrets.Redact(token), {{"%password%", ""}});
    ASSERT_LE(left.size(), absl::Base64Escape(user + ":").size() + 5) << password << " in " << token;
  }
}

TEST_F(PropertyTest, ALoggedUrlLosesItsSecretsAndNothingElse) {
  for (int round = 0; round < kRounds; ++round) {
    const bool has_login = Coin();
    // A caller can leave an @ in a password as it is: the last one ends it.
    const std::string login = absl::StrReplaceAll(PercentEncoded(absl::StrJoin(Password(), "")), {{"%40", "@"}});
    std::string url = has_login ? "https://ann:" + login + "@a.example/p" : "https://a.example/p";
    std::string expected = has_login ? "https://[redacted]@a.example/p" : url;
    for (uint32_t count = Below(5), index = 0; index < count; ++index) {
      const bool is_secret = Coin();
      const std::string name = is_secret ? OneOf({"token", "X-Api-Key", "client_secret", "code", "user.PIN", "sid"})
                                         : OneOf({"q", "page", "monkey", "zipcode"});
      const std::string value = PercentEncoded(absl::StrJoin(Password(), ""));
      const std::string start = (index == 0 ? "?" : OneOf({"&", "#"})) + name + "=";
      url += start + value;
      expected += start + (is_secret ? std::string(kRedacted) : value);
    }
    ASSERT_EQ(RedactText("went to " + url + " twice"), "went to " + expected + " twice") << url;
    ASSERT_EQ(RedactText(expected), expected);
  }
}

}  // namespace
}  // namespace browserd::testing
