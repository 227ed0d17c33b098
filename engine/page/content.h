#pragma once

#include <string>

#include "browserd/v1/common.pb.h"
#include "engine/page/frame_tree.h"
#include "engine/page/locator.h"
#include "policy/walls.h"

namespace browserd {

inline constexpr size_t kMaxTitleChars = 2000;

struct Content {
  std::string text;
  bool truncated = false;
  int matches = 0;
  // Its requested URL and status are for the caller to fill in.
  PageFacts facts;
  // The facts leave out frames of other origins, so these speak for them.
  bool frames_have_text = false;
  bool frames_are_loading = false;
};

// What the elements matching `selector`, or without one the whole document, hold right now. Visible frames of other
// origins are read too, if given the `tree` to find them in.
Task<Content> ReadContent(const Call& call, Frame& frame, const std::string& selector, v1::Format format,
                          size_t max_chars, const FrameTree* tree = nullptr);

// The same for one element's text, as a JSON string. `limit` counts JavaScript's characters.
Task<Json> ReadText(const Call& call, const Locator& locator, size_t limit, const FrameTree& tree);

// The protocol's descriptions of the elements that a script function lists; null for any that has gone.
Task<std::vector<Json>> DescribeElements(const Call& call, Frame& frame, std::string_view function,
                                         Json argument = Json::object());

// Hands the script the closed roots of the elements that it last suspected, and says whether there were any.
Task<bool> OpenClosedRoots(const Call& call, Frame& frame);

// Runs a script function that walks the document, and again whenever it met closed shadow roots, which only the
// protocol can open. Its result must have `closedHosts`.
Task<Json> RunThroughClosedRoots(const Call& call, Frame& frame, std::string_view function, const Json& argument);

}  // namespace browserd
