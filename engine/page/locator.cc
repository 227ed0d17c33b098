#include "engine/page/locator.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "engine/page/content.h"
#include "policy/proto_json.h"
#include "policy/text.h"

namespace browserd {

Locator Locator::Parse(std::string_view selector) {
  std::string_view rest = TrimPasted(selector);
  Locator locator{.query = {{"by", "css"}, {"shown", Quote(rest)}}};
  if (rest.starts_with("@e") && absl::SimpleAtoi(rest.substr(2), &locator.ref) && locator.ref > 0) {
    locator.query["by"] = "ref";
    locator.query["shown"] = rest;
    rest.remove_prefix(2);
  } else if (absl::ConsumePrefix(&rest, "xpath=") || rest.starts_with("//")) {
    locator.query["by"] = "xpath";
  } else if (absl::ConsumePrefix(&rest, "text=")) {
    locator.query["by"] = "text";
    if (rest.size() >= 2 && rest.front() == rest.back() && (rest.front() == '"' || rest.front() == '\'')) {
      locator.query["exact"] = true;
      rest = rest.substr(1, rest.size() - 2);
    }
  } else {
    absl::ConsumePrefix(&rest, "css=");
  }
  locator.query["query"] = rest;
  return locator;
}

Task<Json> RefBook::Run(const Call& call, const std::shared_ptr<Frame>& frame, std::string_view function,
                        Json argument) {
  // More than a script that was given up on can have gone on to hand out.
  constexpr int kUnknownCount = 1'000'000;
  CO_RETURN_IF_ERROR(co_await frame->Prepare(call));
  const int document = frame->document();
  argument["nextRef"] = next_;
  absl::StatusOr<Json> answer = co_await RunThroughClosedRoots(call, *frame, function, argument);
  const int next = answer.ok() ? IntAt(*answer, "nextRef") : next_ + (call.Check().ok() ? 0 : kUnknownCount);
  if (next > INT_MAX / 2) co_return Error(code::kEngineError, "the session has used up its refs; open a new one");
  if (next > next_) {
    std::erase_if(ranges_, [](const auto& entry) {
      const auto known = entry.second.frame.lock();
      return !known || known->document() != entry.second.document;
    });
    ranges_[next - 1] = {frame, document, std::exchange(next_, next)};
  }
  CO_RETURN_IF_ERROR(answer);
  co_return std::move((*answer)["result"]);
}

absl::StatusOr<std::shared_ptr<Frame>> RefBook::FrameOf(int ref) const {
  if (const auto range = ranges_.lower_bound(ref); range != ranges_.end() && range->second.first <= ref) {
    if (auto frame = range->second.frame.lock(); frame && frame->document() == range->second.document) return frame;
  }
  const std::string_view why = ref < next_ ? " belongs to a page that has gone" : " is not a ref of this session";
  return Error(code::kEngineError, absl::StrCat("@e", ref, why, "; take a new snapshot"), "stale_ref");
}

Task<std::string> FrameIdOf(const Call& call, Frame& parent, std::string_view function, Json argument) {
  const auto channel = parent.channel();
  CO_ASSIGN_OR_RETURN(const std::string element, co_await parent.RunForObject(call, function, std::move(argument)));
  if (element.empty()) co_return "";
  const auto described = co_await channel->Send(call, "DOM.describeNode", {{"objectId", element}, {"depth", 0}});
  parent.ReleaseObjects();
  CO_RETURN_IF_ERROR(described);
  co_return StringAt(*described, "node", "frameId");
}

Task<Placed> PlaceInTab(const Call& call, std::shared_ptr<Frame> frame, Point point, bool reach) {
  Placed placed{point};
  for (std::shared_ptr<Frame> parent; (parent = frame->parent()); frame = parent) {
    const auto channel = parent->channel();
    CO_ASSIGN_OR_RETURN(const Json owner,
                        co_await channel->Send(call, "DOM.getFrameOwner", {{"frameId", frame->id()}}));
    CO_ASSIGN_OR_RETURN(const std::vector<std::string> element,
                        co_await parent->ObjectsOf(call, {IntAt(owner, "backendNodeId")}));
    if (element.empty()) co_return Error(code::kEngineError, "the frame has been removed", "frame_detached");
    const auto outer = co_await parent->Run(call, "throughFrame",
                                            {{"x", placed.point.x}, {"y", placed.point.y}, {"reach", reach}}, element);
    parent->ReleaseObjects();
    CO_RETURN_IF_ERROR(outer);
    placed = {{NumberAt(*outer, "x"), NumberAt(*outer, "y")},
              placed.scale * NumberAt(*outer, "scale"),
              placed.scrolled || FlagAt(*outer, "scrolled")};
  }
  co_return placed;
}

v1::Box Placed::Carry(const v1::Box& box) const {
  v1::Box carried;
  carried.set_x(point.x + box.x() * scale);
  carried.set_y(point.y + box.y() * scale);
  carried.set_width(box.width() * scale);
  carried.set_height(box.height() * scale);
  return carried;
}

Task<v1::Box> BoxInTab(const Call& call, const std::shared_ptr<Frame>& frame, const Json& box) {
  v1::Box inner;
  CO_RETURN_IF_ERROR(FromJson(box, inner));
  CO_ASSIGN_OR_RETURN(const Placed corner, co_await PlaceInTab(call, frame, {}, false));
  co_return corner.Carry(inner);
}

}  // namespace browserd
