#include "policy/line_diff.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <span>
#include <vector>

namespace browserd {
namespace {

using Lines = std::span<const std::string_view>;

struct Match {
  size_t before;
  size_t after;
};

// The longest run, in order on both sides, of lines that each side has once. Without any, of all lines taken in turn.
std::vector<Match> Anchors(Lines before, Lines after, bool unique_only) {
  absl::flat_hash_map<std::string_view, std::vector<size_t>> places;
  absl::flat_hash_map<std::string_view, int> counts;
  for (size_t i = before.size(); i-- > 0;) places[before[i]].push_back(i);
  for (const std::string_view line : after) ++counts[line];
  std::vector<Match> pairs;
  for (size_t i = 0; i < after.size(); ++i) {
    std::vector<size_t>& free = places[after[i]];
    if (free.empty() || (unique_only && (free.size() > 1 || counts[after[i]] > 1))) continue;
    pairs.push_back({free.back(), i});
    free.pop_back();
  }
  std::vector<size_t> tails;
  std::vector<size_t> previous(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto place = std::ranges::lower_bound(tails, pairs[i].before, {}, [&](size_t k) { return pairs[k].before; });
    previous[i] = place == tails.begin() ? i : *(place - 1);
    *(place == tails.end() ? tails.insert(place, i) : place) = i;
  }
  std::vector<Match> run(tails.size());
  for (size_t i = run.size(), k = tails.empty() ? 0 : tails.back(); i-- > 0; k = previous[k]) run[i] = pairs[k];
  return run;
}

void Compare(Lines before, Lines after, bool unique_only, LineDiff& diff) {
  for (; !before.empty() && !after.empty() && before.back() == after.back(); ++diff.unchanged) {
    before = before.first(before.size() - 1);
    after = after.first(after.size() - 1);
  }
  std::vector<Match> anchors = Anchors(before, after, unique_only);
  diff.unchanged += static_cast<int>(anchors.size());
  anchors.push_back({before.size(), after.size()});
  Match next{0, 0};
  for (const Match& anchor : anchors) {
    const Lines gone = before.subspan(next.before, anchor.before - next.before);
    const Lines come = after.subspan(next.after, anchor.after - next.after);
    next = {anchor.before + 1, anchor.after + 1};
    if (unique_only && !gone.empty() && !come.empty()) {
      Compare(gone, come, false, diff);
      continue;
    }
    for (const std::string_view line : gone) absl::StrAppend(&diff.text, "-", line, "\n");
    for (const std::string_view line : come) absl::StrAppend(&diff.text, "+", line, "\n");
    diff.removals += static_cast<int>(gone.size());
    diff.additions += static_cast<int>(come.size());
  }
}

}  // namespace

LineDiff DiffLines(std::string_view before, std::string_view after) {
  const auto split = [](std::string_view text) -> std::vector<std::string_view> {
    return absl::StrSplit(text, absl::ByAnyChar("\r\n"), absl::SkipEmpty());
  };
  LineDiff diff;
  Compare(split(before), split(after), true, diff);
  if (!diff.text.empty()) diff.text.pop_back();
  return diff;
}

}  // namespace browserd
