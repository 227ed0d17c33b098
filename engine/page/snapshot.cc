#include "engine/page/snapshot.h"

namespace browserd {
namespace {

constexpr unsigned kInteractive = 1;
constexpr unsigned kOnScreen = 2;
constexpr unsigned kFrame = 4;
constexpr size_t kMaxRows = 500'000;
constexpr size_t kMaxNewListeners = 2000;
// A stuck frame, which is often an advert, must not cost the whole snapshot.
constexpr Duration kChildFrameLimit = 3s;

const Json& Item(const Json& row, size_t index) {
  return row.is_array() && index < row.size() ? row[index] : At(row, "");
}

}  // namespace

Task<std::vector<Row>> Snapshotter::Take(const Call& call, Page& page, const Locator& root, bool urls) {
  std::erase_if(told_, [&](const auto& entry) { return !page.frames().Find(entry.first); });
  std::vector<Row> rows;
  CO_RETURN_IF_ERROR(co_await AddRows(call, page, root, urls, {.depth = -1, .on_screen = true}, rows));
  co_return rows;
}

Task<> Snapshotter::AddRows(const Call& call, Page& page, const Locator& root, bool urls, const Row& holder,
                            std::vector<Row>& rows) {
  CO_RETURN_IF_ERROR(co_await TellOfListeners(call, *root.frame));
  CO_ASSIGN_OR_RETURN(const Json listed,
                      co_await refs_.Run(call, root.frame, "snapshot", {{"locator", root.query}, {"urls", urls}}));
  for (const Json& item : listed) {
    if (rows.size() == kMaxRows) break;
    const unsigned flags = AsInt(Item(item, 4));
    rows.push_back({.depth = holder.depth + 1 + AsInt(Item(item, 0)),
                    .role = AsString(Item(item, 1)),
                    .name = AsString(Item(item, 2)),
                    .ref = AsInt(Item(item, 3)),
                    .interactive = (flags & kInteractive) != 0,
                    .on_screen = holder.on_screen && (flags & kOnScreen) != 0,
                    .value = AsString(Item(item, 5)),
                    .states = AsString(Item(item, 6)),
                    .url = AsString(Item(item, 7))});
    if ((flags & kFrame) == 0) continue;
    const size_t frame_row = rows.size() - 1;
    const Duration limit = std::min(kChildFrameLimit, call.remaining() / 2);
    if (!(co_await AddChildFrame(call.Within(limit), page, *root.frame, urls, rows)).ok())
      rows[frame_row].states = "unreadable";
    CO_RETURN_IF_ERROR(call.Check());
  }
  co_return absl::OkStatus();
}

Task<> Snapshotter::AddChildFrame(const Call& call, Page& page, Frame& parent, bool urls, std::vector<Row>& rows) {
  const Row holder = rows.back();
  CO_ASSIGN_OR_RETURN(const std::string id, co_await FrameIdOf(call, parent, "elementOf", holder.ref));
  const Locator child{page.frames().Find(id)};
  if (!child.frame) co_return absl::NotFoundError("the frame has no document");
  absl::Status added = co_await AddRows(call, page, child, urls, holder, rows);
  if (ReasonOf(added) == kNavigated) added = co_await AddRows(call, page, child, urls, holder, rows);
  co_return added;
}

// No script can see another world's listeners, but the protocol can.
Task<> Snapshotter::TellOfListeners(const Call& call, Frame& frame) {
  const auto channel = frame.channel();
  CO_ASSIGN_OR_RETURN(const std::string document, co_await frame.RunForObject(call, "document"));
  const auto listed = co_await channel->Send(call, "DOMDebugger.getEventListeners",
                                             {{"objectId", document}, {"depth", -1}, {"pierce", true}});
  Told& told = told_[frame.id()];
  if (told.document != frame.document()) told = {frame.document()};
  std::vector<int> nodes;
  if (listed.ok()) {
    for (const Json& listener : At(*listed, "listeners")) {
      const std::string& type = StringAt(listener, "type");
      const bool clicks = type == "click" || type == "dblclick" || type == "mousedown" || type == "pointerdown";
      const int node = IntAt(listener, "backendNodeId");
      if (clicks && nodes.size() < kMaxNewListeners && told.nodes.insert(node).second) nodes.push_back(node);
    }
  }
  if (!nodes.empty()) {
    CO_ASSIGN_OR_RETURN(const std::vector<std::string> objects, co_await frame.ObjectsOf(call, nodes));
    CO_RETURN_IF_ERROR(co_await frame.Run(call, "noteListeners", {}, objects));
  }
  frame.ReleaseObjects();
  co_return absl::OkStatus();
}

}  // namespace browserd
