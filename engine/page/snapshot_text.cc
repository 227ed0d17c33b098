#include "engine/page/snapshot_text.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <numeric>

#include "policy/text.h"

namespace browserd {
namespace {

constexpr std::string_view kGap = "…\n";
// Clients refuse messages that are nested much deeper.
constexpr size_t kMaxTreeDepth = 30;
// Longer text is split into several rows, so that a budget can take part of it.
constexpr size_t kMaxRunChars = 2000;

// Page text can neither end its quotes nor start a line, so it cannot pass for a control.
std::string Escape(std::string_view text) {
  if (text.find_first_of("\"\n\r") == std::string_view::npos) return std::string(text);
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}, {"\r", ""}});
}

std::string OneLine(std::string_view text) { return absl::StrReplaceAll(text, {{"\n", "\\n"}, {"\r", ""}}); }

std::vector<size_t> ByPriority(const std::vector<Row>& rows) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  const auto off_screen = std::ranges::stable_partition(order, [&](size_t i) { return rows[i].on_screen; });
  // The middle of what is on screen, because fixed bars and tall containers are on screen wherever the page is.
  if (const auto shown = order.size() - off_screen.size(); shown > 0) {
    std::ranges::rotate(off_screen, std::ranges::upper_bound(off_screen, order[shown / 2]));
  }
  return order;
}

void AddToTree(const Row& row, std::vector<std::pair<int, v1::SnapshotResult::Node*>>& open,
               v1::SnapshotResult& result) {
  while (!open.empty() && (open.back().first >= row.depth || open.size() >= kMaxTreeDepth)) open.pop_back();
  v1::SnapshotResult::Node& node = open.empty() ? *result.add_tree() : *open.back().second->add_children();
  node.set_role(row.role);
  node.set_name(row.name);
  if (row.ref != 0) node.set_ref(absl::StrCat("@e", row.ref));
  if (!row.value.empty()) node.set_value(row.value);
  if (!row.url.empty()) node.set_url(row.url);
  for (const std::string_view state : absl::StrSplit(row.states, ' ', absl::SkipEmpty())) node.add_states(state);
  open.emplace_back(row.depth, &node);
}

}  // namespace

std::vector<Row> Filter(const std::vector<Row>& rows, const RowFilter& filter) {
  std::vector<Row> kept;
  kept.reserve(rows.size());
  // The depths that the kept rows above this one had.
  std::vector<int> above;
  for (const Row& row : rows) {
    while (!above.empty() && above.back() >= row.depth) above.pop_back();
    const bool is_wrapper = row.name.empty() && row.ref == 0 && row.value.empty() && !row.interactive;
    const int depth = static_cast<int>(above.size());
    if ((filter.interactive_only && !row.interactive) || (filter.compact && is_wrapper)) continue;
    above.push_back(row.depth);
    if (filter.depth != 0 && depth >= filter.depth) continue;
    if (row.role != "text") {
      kept.emplace_back(row).depth = depth;
      continue;
    }
    for (std::string_view rest = row.name; !rest.empty(); rest.remove_prefix(kept.back().name.size())) {
      std::string_view part = FirstChars(rest, kMaxRunChars);
      if (part.size() < rest.size() && part.contains(' ')) part = part.substr(0, part.rfind(' ') + 1);
      kept.push_back({.depth = depth, .role = row.role, .name = std::string(part), .on_screen = row.on_screen});
    }
  }
  return kept;
}

std::string RenderRow(const Row& row) {
  std::string line(row.depth, ' ');
  if (row.role == "text") return absl::StrCat(line, "\"", OneLine(row.name), "\"\n");
  line += row.role;
  if (!row.name.empty()) absl::StrAppend(&line, " \"", Escape(row.name), "\"");
  if (row.ref != 0) absl::StrAppend(&line, " @e", row.ref);
  if (!row.states.empty()) absl::StrAppend(&line, " [", row.states, "]");
  if (!row.url.empty()) absl::StrAppend(&line, " <", row.url, ">");
  if (!row.value.empty()) absl::StrAppend(&line, ": ", OneLine(row.value));
  return line += '\n';
}

std::string RenderAll(const std::vector<Row>& rows) {
  std::string text;
  for (const Row& row : rows) text += RenderRow(row);
  return text;
}

v1::SnapshotResult RenderWithin(const std::vector<Row>& rows, size_t max_chars, size_t offset, bool with_tree) {
  const auto footer = [&](size_t next) {
    return absl::StrCat("… ", rows.size() - next, " more rows: snapshot with offset ", next);
  };
  const std::vector<size_t> order = ByPriority(rows);
  offset = std::min(offset, order.size());
  std::vector<std::string> lines(rows.size());
  size_t total = 0;
  for (size_t k = offset; k < order.size() && total <= max_chars; ++k)
    total += CountChars(lines[order[k]] = RenderRow(rows[order[k]]));

  size_t end = order.size();
  if (offset > 0 || total > max_chars) {
    const size_t room = max_chars - CountChars(footer(0)) - 10;
    size_t used = 0;
    for (end = offset; end < order.size() && !lines[order[end]].empty(); ++end) {
      const bool after_gap = end == offset || order[end] != order[end - 1] + 1;
      used += CountChars(lines[order[end]]) + (after_gap ? CountChars(kGap) : 0);
      if (used <= room) continue;
      // One row is always given, so that continuing gets somewhere.
      if (end == offset) {
        lines[order[end]] = Shorten(lines[order[end]], room - 4) + "\n";
        ++end;
      }
      break;
    }
  }
  std::vector<size_t> shown(order.begin() + static_cast<ptrdiff_t>(offset),
                            order.begin() + static_cast<ptrdiff_t>(end));
  std::ranges::sort(shown);

  v1::SnapshotResult result;
  std::string& text = *result.mutable_snapshot();
  std::vector<std::pair<int, v1::SnapshotResult::Node*>> open;
  size_t expected = 0;
  for (const size_t index : shown) {
    if (std::exchange(expected, index + 1) != index) text += kGap;
    const Row& row = rows[index];
    text += lines[index];
    if (with_tree) AddToTree(row, open, result);
    if (row.ref == 0) continue;
    v1::SnapshotResult::Ref& ref = (*result.mutable_refs())[absl::StrCat("@e", row.ref)];
    ref.set_role(row.role);
    ref.set_name(row.name);
  }
  if (end < order.size()) {
    text += footer(end);
    result.set_truncated(true);
    result.set_next_offset(static_cast<int>(end));
  } else if (!text.empty()) {
    text.pop_back();
  }
  return result;
}

}  // namespace browserd
