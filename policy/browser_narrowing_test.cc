#include "policy/browser_narrowing.h"

#include "policy/proto_json.h"
#include "tests/support/matchers.h"

namespace browserd {

namespace {

using testing::HasCode;

v1::BrowserSettings Settings(const std::string& json) {
  v1::BrowserSettings settings;
  EXPECT_TRUE(FromJson(Json::parse(json), settings).ok()) << json;
  settings.set_name("n");
  return settings;
}

absl::StatusOr<BrowserProfile> Put(const std::string& base, const std::string& wanted) {
  return Narrow(BrowserProfile::From(Settings(base), {}, "").value(), Settings(wanted));
}

TEST(NarrowTest, WhatTheOperatorSetCannotBeWidened) {
  const std::pair<std::string, std::string> cases[] = {
      {"{}", R"({"proxy": "http://proxy.example:1"})"},
      {"{}", R"({"engine": "cdp", "cdpUrl": "ws://lab.example"})"},
      {"{}", R"({"engine": "browserbase"})"},
      {"{}", R"({"credentials": ["bank"]})"},
      {R"({"credentials": ["shop"]})", R"({"credentials": ["*"]})"},
      {R"({"engine": "cloud"})", R"({"engine": "auto"})"},
      {R"({"proxy": "http://proxy.example:1"})", R"({"engine": "agent-browser"})"},
      {R"({"fallback": "none"})", R"({"fallback": "browser-use"})"},
      {R"({"allowedDomains": ["shop.example"]})", R"({"allowedDomains": ["*.shop.example"]})"},
      {R"({"allowedDomains": ["*.shop.example"]})", R"({"allowedDomains": ["shop.example", "myshop.example"]})"},
      {R"({"maxSessionMinutes": 5})", R"({"maxSessionMinutes": 6})"},
      {R"({"allowScripts": false})", R"({"allowScripts": true})"},
      {R"({"livePreview": false})", R"({"livePreview": true})"},
      {R"({"persist": false})", R"({"persist": true})"},
      {R"({"logContent": "none"})", R"({"logContent": "summary"})"},
      {R"({"screenshots": "never"})", R"({"screenshots": "onError"})"},
  };
  for (const auto& [base, wanted] : cases)
    EXPECT_THAT(Put(base, wanted), HasCode("permission_denied")) << base << wanted;
}

TEST(NarrowTest, WhatIsLeftOutIsInherited) {
  const std::string base =
      R"({"allowedDomains": ["*.shop.example"], "confirmActions": ["submit"], "allowScripts": false})";
  const BrowserProfile inherited =
      Put(base, R"({"allowedDomains": [], "confirmActions": ["click"], "maxSessionMinutes": 30})").value();
  EXPECT_THAT(
      ToJson(inherited.settings),
      testing::Has(R"({"confirmActions": ["submit", "click"], "allowScripts": false, "maxSessionMinutes": 30})"));
  EXPECT_THAT(inherited.egress.CheckHost("other.example"), HasCode("blocked_domain"));
  const BrowserProfile narrowed = Put(base, R"({"allowedDomains": ["*.EU.shop.example"]})").value();
  EXPECT_TRUE(narrowed.egress.CheckHost("img.eu.shop.example").ok());
  EXPECT_THAT(narrowed.egress.CheckHost("shop.example"), HasCode("blocked_domain"));
}

TEST(NarrowTest, MistakesAreNamed) {
  for (const std::string wanted : {R"({"proxyCountry": "deu"})", R"({"maxSessionMinutes": 61})",
                                   R"({"idleTimeoutSeconds": 901})", R"({"maxConcurrentSessions": 0})"}) {
    const absl::Status refusal = Put("{}", wanted).status();
    EXPECT_THAT(refusal, HasCode("invalid_argument"));
    EXPECT_THAT(refusal.message(), testing::HasSubstr(Json::parse(wanted).begin().key()));
  }
}

}  // namespace

}  // namespace browserd
