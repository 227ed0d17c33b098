#pragma once

#include <string>
#include <string_view>

#include "browserd/v1/common.pb.h"

namespace browserd {

// What was measured of a page, to tell a wall from content that only talks about one.
struct PageFacts {
  std::string requested_url;
  std::string final_url;
  int status = 0;
  std::string title;
  // The start of the visible text.
  std::string text;
  // The length of all of it, or a lower bound of at least a few thousand.
  int text_length = 0;
  // How much of it is running text: paragraphs outside forms, dialogs and footers.
  int prose_length = 0;
  bool has_media = false;
  bool has_captcha_widget = false;
  // Markup that only a bot-protection vendor's interstitial has.
  bool has_challenge_markup = false;
  int password_fields = 0;
  // Shown fields that take text, passwords included.
  int text_fields = 0;
  // The text of the largest box that floats over the page, if any does.
  std::string overlay_text;
  int overlay_text_length = 0;
  bool overlay_covers_page = false;
};

// BLOCKER_UNSPECIFIED for an ordinary page.
v1::Blocker FindWall(const PageFacts& page);

// Whether all that the page says is that something else is coming.
bool IsPlaceholder(const PageFacts& page);

std::string_view GuidanceFor(v1::Blocker blocker);

}  // namespace browserd
