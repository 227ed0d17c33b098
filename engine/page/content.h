#pragma once

#include <string>

#include "browserd/v1/common.pb.h"
#include "engine/page/frame.h"
#include "policy/walls.h"

namespace browserd {

inline constexpr size_t kMaxTitleChars = 2000;

struct Content {
  std::string text;
  bool truncated = false;
  int matches = 0;
  // Its requested URL and status are for the caller to fill in.
  PageFacts facts;
};

// What the elements matching `selector`, or without one the whole document, hold right now.
Task<Content> ReadContent(const Call& call, Frame& frame, const std::string& selector, v1::Format format,
                          size_t max_chars);

// Hands the script the closed roots of the elements that it last suspected, and says whether there were any.
Task<bool> OpenClosedRoots(const Call& call, Frame& frame);

// Runs a script function that walks the document, and again whenever it met closed shadow roots, which only the
// protocol can open. Its result must have `closedHosts`.
Task<Json> RunThroughClosedRoots(const Call& call, Frame& frame, std::string_view function, const Json& argument);

}  // namespace browserd
