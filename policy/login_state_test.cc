#include <absl/strings/escaping.h>

#include "policy/login_merge.h"
#include "policy/storage_state.h"
#include "tests/support/matchers.h"

namespace browserd::testing {
namespace {

constexpr double kNow = 1000;

LoginState Cookies(const std::map<std::string, std::string>& values, double expires = -1) {
  LoginState state;
  for (const auto& [name, value] : values) {
    state.AddCookie(
        {{"name", name}, {"value", value}, {"domain", "shop.example"}, {"path", "/"}, {"expires", expires}});
  }
  return state;
}

Json ValuesOf(const LoginState& state) {
  Json values = Json::object();
  for (const auto& [key, cookie] : state.cookies) values[StringAt(cookie, "name")] = At(cookie, "value");
  return values;
}

LoginState Items(const Json& items) { return {.origins = {{"https://shop.example", {{"localStorage", items}}}}}; }

TEST(StorageStateTest, NamesThePlaceOfAMistakeAndQuotesNoValue) {
  for (const auto& [file, place] : std::map<std::string, std::string>{
           {R"([])", "not a storage state"},
           {R"({"cookies": [{"value": "hunter2)", "not valid JSON"},
           {R"({"cookies": {"a": "hunter2"}})", "cookies must be a list"},
           {R"({"cookies": [{"name": "a", "value": "hunter2"}]})", "cookies[0].domain"},
           {R"({"cookies": [{"name": "a", "value": "", "domain": "a.example", "expires": 2e12}]})",
            "cookies[0].expires"},
           {R"({"origins": [{"origin": "file:///hunter2"}]})", "origins[0].origin"},
           {R"({"origins": [{"origin": "http://a.example", "localStorage": [{"name": "hunter2"}]}]})",
            "localStorage[0].value"},
           {R"({"origins": [{"origin": "http://a.example", "indexedDB": [{"name": "d", "version": 1}]}]})",
            "indexedDB[0].stores"}}) {
    const absl::Status refusal = ParseStorageState(file).status();
    EXPECT_THAT(refusal, HasCode("invalid_argument")) << file;
    EXPECT_THAT(refusal.message(), AllOf(HasSubstr(place), Not(HasSubstr("hunter2"))));
  }
}

TEST(StorageStateTest, AFileAsPeopleSaveItReadsLikeACleanOne) {
  const auto clean = ParseStorageState(
      R"({"origins":[{"origin":"https://xn--caf-dma.example","localStorage":[{"name":"\u00e9","value":"\u00fc"}]}]})");
  ASSERT_TRUE(clean.ok());
  EXPECT_EQ(clean->origins.size(), 1);
  EXPECT_EQ(clean, ParseStorageState("\xEF\xBB\xBF{\r\n\"origins\": [{\"origin\": \"https://Café.example:443/\",\r\n"
                                     "\"localStorage\": [{\"name\": \"é\", \"value\": \"ü\"}]}]\r\n}\r\n"));
}

TEST(LoginStateTest, KeepsTheCookiesThatAnAllowedHostIsSent) {
  LoginState state;
  for (const char* domain :
       {"www.shop.example", ".shop.example", "shop.example", ".hop.example", "mail.shop.example"}) {
    state.AddCookie({{"name", domain}, {"value", "1"}, {"domain", domain}});
  }
  state.origins = {{"https://www.shop.example", {}}, {"https://shop.example", {}}};
  EXPECT_EQ(state.KeepWithin(EgressRules().NarrowedTo(*DomainList::Parse({"www.shop.example"}))).size(), 1);
  EXPECT_EQ(ValuesOf(state), R"({"www.shop.example": "1", ".shop.example": "1"})"_json);
  EXPECT_EQ(state.origins.size(), 1);
}

TEST(LoginMergeTest, EachSessionSavesOnlyWhatItChanged) {
  LoginState stored = Cookies({{"a", "theirs"}, {"b", "theirs"}});
  MergeChanges(Cookies({{"a", "old"}}), Cookies({{"a", "old"}, {"c", "ours"}}), kNow, stored);
  EXPECT_EQ(ValuesOf(stored), R"({"a": "theirs", "b": "theirs", "c": "ours"})"_json);

  stored = Items({{"a", "theirs"}, {"gone", "1"}, {"unread", "1"}});
  MergeChanges(Items({{"a", "old"}, {"gone", "1"}, {"unread", "1"}}),
               Items({{"a", "old"}, {"c", "ours"}, {"unread", nullptr}}), kNow, stored);
  EXPECT_EQ(At(stored.origins.begin()->second, "localStorage"), R"({"a": "theirs", "c": "ours", "unread": "1"})"_json);
}

TEST(LoginMergeTest, ALogoutSticksButSparesANewerLogin) {
  const LoginState first = Cookies({{"id", "1"}}, 2000);
  LoginState stored = first;
  MergeChanges(first, {}, kNow, stored);
  MergeChanges(first, Cookies({{"id", "1"}}, 3000), kNow, stored);
  EXPECT_EQ(stored, LoginState());

  stored = Cookies({{"id", "2"}});
  MergeChanges(first, {}, kNow, stored);
  EXPECT_EQ(ValuesOf(stored), R"({"id": "2"})"_json);
}

TEST(LoginMergeTest, MakesRoomByDroppingWhatChangedLongestAgo) {
  LoginState stored;
  for (int i = 0; i < 3; ++i) {
    const Json large = {{"localStorage", {{"a", std::string(kMaxStateBytes / 3, 'a')}}}};
    MergeChanges({}, {.origins = {{absl::StrCat("https://", 3 - i, ".example"), large}}}, kNow + i, stored);
  }
  EXPECT_TRUE(CheckStateSize(stored).ok());
  EXPECT_EQ(stored.origins.size(), 2);
  EXPECT_FALSE(stored.origins.contains("https://3.example"));
}

TEST(LoginStateTest, APasswordIsMaskedInATokenButItsStartIsNotConfirmed) {
  Secrets secrets;
  ASSERT_TRUE(secrets.AddPassword("correct-horse").ok());
  EXPECT_EQ(secrets.Redact("correct-horse, correct… and correc"), "%password%, correct… and correc");
  for (const char* user : {"a:", "an:", "ann:"}) {
    EXPECT_THAT(secrets.Redact(absl::Base64Escape(absl::StrCat(user, "correct-horse"))), HasSubstr("%password%"));
  }
}

}  // namespace
}  // namespace browserd::testing
