#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <string>

#include "browserd/v1/reading.pb.h"
#include "engine/page/frame.h"

namespace browserd {

// How the page script is to find an element, and the frame to look in.
struct Locator {
  // A ref, CSS, "xpath=…" or "text=…". The frame is left for the caller to fill in.
  static Locator Parse(std::string_view selector);

  std::shared_ptr<Frame> frame;
  Json query;
  // 0 unless it is a ref.
  int ref = 0;
};

// Numbers a session's refs, and remembers which document each belongs to.
class RefBook {
 public:
  // Runs a script function that may hand out refs, and gives its result.
  Task<Json> Run(const Call& call, const std::shared_ptr<Frame>& frame, std::string_view function, Json argument);

  // Fails with reason `stale_ref` if the ref is unknown or its document has gone.
  absl::StatusOr<std::shared_ptr<Frame>> FrameOf(int ref) const;

 private:
  struct Range {
    std::weak_ptr<Frame> frame;
    int document = 0;
    int first = 0;
  };

  int next_ = 1;
  // By their last ref.
  std::map<int, Range> ranges_;
};

// The id of the frame shown by the element that a script function gives; empty if it has none.
Task<std::string> FrameIdOf(const Call& call, Frame& parent, std::string_view function, Json argument = Json::object());

struct Point {
  double x = 0;
  double y = 0;
};

struct Placed {
  Point point;
  double scale = 1;
  bool scrolled = false;

  // A box in the frame whose corner this is, as a box in the tab.
  v1::Box Carry(const v1::Box& box) const;
};

// Takes a point in `frame`'s viewport to the tab's. With `reach`, scrolls to it, and fails if a pointer cannot land
// there.
Task<Placed> PlaceInTab(const Call& call, std::shared_ptr<Frame> frame, Point point, bool reach);

// The same for a box that the page script gave.
Task<v1::Box> BoxInTab(const Call& call, const std::shared_ptr<Frame>& frame, const Json& box);

}  // namespace browserd
