#include "engine/agent/replay.h"

#include <absl/hash/hash.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "engine/agent/model_actions.h"

namespace browserd {
namespace {

constexpr size_t kMaxRecordings = 2000;

std::string KeyOf(const RunSpec& spec) {
  const v1::ExecuteRequest& request = spec.request;
  return DumpJson(
      {spec.caller.agent, request.user(), request.browser(), request.start_url(), spec.secrets.Redact(request.task())});
}

std::string WithoutQuery(const std::string& url) { return url.substr(0, url.find('?')); }

// The texts that an action enters or opens.
std::vector<std::string> TextsOf(const v1::ModelAction& action) {
  std::vector<std::string> texts = {action.fill().text(), action.type().text(), action.select().value(),
                                    action.navigate().url(), action.download().url()};
  for (const v1::Fill& field : action.fill_form().fields()) texts.push_back(field.text());
  texts.append_range(action.select().values());
  return texts;
}

// Of the outermost container that the row is in, or of the page if it is in none.
size_t HashOfSurroundings(const Row& row, const std::vector<Row>& rows) {
  auto first = rows.begin();
  auto last = rows.end();
  if (row.depth > 0) {
    first = last = rows.begin() + (&row - rows.data());
    while (first != rows.begin() && first->depth > 0) --first;
    last = std::find_if(last, rows.end(), [](const Row& other) { return other.depth == 0; });
  }
  size_t hash = 1;
  for (const Row& other : std::ranges::subrange(first, last)) hash = absl::HashOf(hash, other.role, other.name);
  return hash;
}

}  // namespace

ElementSketch Recording::Sketch(const Row& row, const View& view) const {
  ElementSketch sketch{row.role, row.name};
  for (const Row& other : view.rows) {
    if (&other == &row) sketch.index = sketch.count;
    if (other.ref != 0 && other.role == row.role && other.name == row.name) ++sketch.count;
  }
  // "The cheapest" or "the newest" is another element once the page says something else.
  const bool is_fixture =
      row.role == "button" || row.role.ends_with("box") || row.role == "tab" || row.role == "menuitem";
  const bool is_named = !row.name.empty() && absl::StrContainsIgnoreCase(task_, row.name);
  if (sketch.count > 1 || (!is_named && (!is_fixture || row.role == "checkbox")))
    sketch.choices = HashOfSurroundings(row, view.rows);
  return sketch;
}

void Recording::Add(const v1::ModelAction& action, const std::string& intent, const View& view,
                    const Variables& variables) {
  if (action.has_read() || action.has_search() || action.has_look()) return;
  // Text that is not from the task was read or worked out on this visit, and may be wrong on the next.
  const auto is_lasting = [&](const std::string& text) {
    return variables.AreUsedIn(text) || absl::StrContainsIgnoreCase(task_, text);
  };
  ended_ = ended_ || !std::ranges::all_of(TextsOf(action), is_lasting);
  if (ended_) return;
  RecordedStep& step = steps_.emplace_back(intent, WithoutQuery(view.url), action);
  for (const std::string& selector : SelectorsOf(action)) step.elements.push_back(Sketch(*view.Find(selector), view));
}

std::optional<v1::ModelAction> Recording::Match(const RecordedStep& step, const View& view) const {
  if (step.url != WithoutQuery(view.url)) return std::nullopt;
  std::vector<std::string> selectors;
  for (const ElementSketch& wanted : step.elements) {
    int skip = wanted.index;
    const auto found = std::ranges::find_if(view.rows, [&](const Row& row) {
      return row.ref != 0 && row.role == wanted.role && row.name == wanted.name && skip-- == 0;
    });
    if (found == view.rows.end() || Sketch(*found, view) != wanted) return std::nullopt;
    selectors.push_back(absl::StrCat("@e", found->ref));
  }
  v1::ModelAction action = step.action;
  SetSelectors(action, selectors);
  return action;
}

const Recording* Replays::Find(const RunSpec& spec) {
  const auto found = by_key_.find(KeyOf(spec));
  if (found == by_key_.end()) return nullptr;
  by_use_.splice(by_use_.begin(), by_use_, found->second);
  return &found->second->second;
}

void Replays::Remember(const RunSpec& spec, Recording recording) {
  Forget(spec);
  if (by_use_.size() == kMaxRecordings) {
    by_key_.erase(by_use_.back().first);
    by_use_.pop_back();
  }
  by_use_.emplace_front(KeyOf(spec), std::move(recording));
  by_key_[by_use_.front().first] = by_use_.begin();
}

void Replays::Forget(const RunSpec& spec) {
  if (const auto known = by_key_.extract(KeyOf(spec))) by_use_.erase(known.mapped());
}

}  // namespace browserd
