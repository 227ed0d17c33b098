#include "engine/page/snapshot.h"

#include "engine/page/page_script.h"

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
  CO_ASSIGN_OR_RETURN(const Json listed, co_await ListRows(call, root, urls));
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

Task<Json> Snapshotter::ListRows(const Call& call, const Locator& root, bool urls) {
  Frame& frame = *root.frame;
  const Json request = {{"locator", root.query}, {"urls", urls}};
  const bool is_first = !told_.contains(frame.id()) || told_[frame.id()].document != frame.document();
  if (is_first) {
    const int document = frame.document();
    CO_ASSIGN_OR_RETURN(std::string object, co_await PageDocumentOf(call, frame));
    told_[frame.id()] = {document, std::move(object)};
  }
  // No script can see another world's listeners, but the protocol can. It must be given the page's own document: with
  // that of an isolated world, Chromium compiles the page's handlers there and later crashes.
  const cdp::Reply listeners = frame.channel()->Start(
      "DOMDebugger.getEventListeners", {{"objectId", told_[frame.id()].object}, {"depth", -1}, {"pierce", true}});
  // Later snapshots seldom find new ones, so they do not wait to hear.
  absl::StatusOr<Json> rows = is_first ? Json() : co_await refs_.Run(call, root.frame, "snapshot", request);
  CO_ASSIGN_OR_RETURN(const bool any_new,
                      co_await TellOfListeners(call, frame, (co_await listeners.Get(call)).value_or(Json())));
  if (is_first || any_new) rows = co_await refs_.Run(call, root.frame, "snapshot", request);
  co_return rows;
}

Task<bool> Snapshotter::TellOfListeners(const Call& call, Frame& frame, const Json& listed) {
  std::vector<int> nodes;
  for (const Json& listener : At(listed, "listeners")) {
    const std::string& type = StringAt(listener, "type");
    const bool clicks = type == "click" || type == "dblclick" || type == "mousedown" || type == "pointerdown";
    const int node = IntAt(listener, "backendNodeId");
    if (clicks && nodes.size() < kMaxNewListeners && told_[frame.id()].nodes.insert(node).second) nodes.push_back(node);
  }
  if (nodes.empty()) co_return false;
  CO_ASSIGN_OR_RETURN(const std::vector<std::string> objects, co_await frame.ObjectsOf(call, nodes));
  CO_RETURN_IF_ERROR(co_await frame.Run(call, "noteListeners", {}, objects));
  frame.ReleaseObjects();
  co_return true;
}

}  // namespace browserd
