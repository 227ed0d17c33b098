#include "policy/walls.h"

#include <gtest/gtest.h>

namespace browserd {
namespace {

TEST(WallsTest, TellsWallsFromPagesThatResembleThem) {
  const std::string asked = "https://shop.example/orders";
  struct Case {
    const char* why;
    v1::Blocker wall;
    PageFacts page;
  };
  const Case cases[] = {
      {"a lone widget", v1::BLOCKER_CAPTCHA, {.text = "One more step", .has_captcha_widget = true}},
      {"a picture to copy", v1::BLOCKER_CAPTCHA, {.text = "Type the characters you see", .text_fields = 1}},
      {"a contact form",
       v1::BLOCKER_UNSPECIFIED,
       {.text = "Write to us", .has_captcha_widget = true, .text_fields = 3}},
      {"a vendor's page", v1::BLOCKER_BOT_CHECK, {.text = "Un momento", .has_challenge_markup = true}},
      {"a refusal", v1::BLOCKER_BOT_CHECK, {.status = 429, .text = "We saw unusual traffic", .text_length = 900}},
      {"a short note on traffic", v1::BLOCKER_UNSPECIFIED, {.text = "We saw unusual traffic", .text_length = 900}},
      {"a plain 403", v1::BLOCKER_UNSPECIFIED, {.status = 403, .text = "Forbidden"}},
      {"a redirect to a form",
       v1::BLOCKER_LOGIN,
       {.final_url = "https://shop.example/x", .text = "Hej", .password_fields = 1}},
      {"a first step that asks only for a name",
       v1::BLOCKER_LOGIN,
       {.final_url = "https://id.example/sso", .text = "Sign in"}},
      {"a form in place of the page", v1::BLOCKER_LOGIN, {.text = "Log in to continue", .password_fields = 1}},
      {"the sign-in page itself",
       v1::BLOCKER_UNSPECIFIED,
       {.requested_url = "https://shop.example/login",
        .final_url = "https://shop.example/login/1",
        .text = "Log in",
        .password_fields = 1}},
      {"a login box after a redirect to www",
       v1::BLOCKER_UNSPECIFIED,
       {.final_url = "https://www.shop.example/orders/", .text = "News", .password_fields = 1}},
      {"a consent host",
       v1::BLOCKER_CONSENT,
       {.final_url = "https://consent.example/", .text = "Cookies? Accept", .text_length = 3000}},
      {"a banner",
       v1::BLOCKER_UNSPECIFIED,
       {.text = "News\nCookies? Accept", .overlay_text = "Cookies? Accept", .overlay_text_length = 15}},
      {"a song", v1::BLOCKER_UNSPECIFIED, {.title = "Just a Moment - a song", .text = "A single"}},
      {"a bakery", v1::BLOCKER_UNSPECIFIED, {.text = "Oat cookies\nWe accept cards."}},
      {"a newsletter", v1::BLOCKER_UNSPECIFIED, {.text = "Subscribe", .has_captcha_widget = true, .text_fields = 1}},
      {"a check in German", v1::BLOCKER_BOT_CHECK, {.text = "Bestätigen Sie, dass Sie ein Mensch sind."}},
      {"a 401 that asks for a name first", v1::BLOCKER_LOGIN, {.status = 401, .text = "Sign in", .text_fields = 1}},
      {"nothing", v1::BLOCKER_EMPTY, {}},
      {"only a picture", v1::BLOCKER_UNSPECIFIED, {.has_media = true}},
  };
  for (Case c : cases) {
    if (c.page.requested_url.empty()) c.page.requested_url = asked;
    if (c.page.final_url.empty()) c.page.final_url = asked;
    if (c.page.text_length == 0) c.page.text_length = static_cast<int>(c.page.text.size());
    EXPECT_EQ(FindWall(c.page), c.wall) << c.why;
  }
}

}  // namespace
}  // namespace browserd
