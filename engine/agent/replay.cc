#include "engine/agent/replay.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <openssl/sha.h>

#include "engine/agent/model_actions.h"

namespace browserd {
namespace {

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
std::string HashOfSurroundings(const Row& row, const std::vector<Row>& rows) {
  auto first = rows.begin();
  auto last = rows.end();
  if (row.depth > 0) {
    first = last = rows.begin() + (&row - rows.data());
    while (first != rows.begin() && first->depth > 0) --first;
    last = std::find_if(last, rows.end(), [](const Row& other) { return other.depth == 0; });
  }
  std::string text;
  for (const Row& other : std::ranges::subrange(first, last)) absl::StrAppend(&text, other.role, " ", other.name, "\n");
  // It is stored, so it must be the same in every process.
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(hash.data()));
  return absl::Base64Escape(hash);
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

}  // namespace browserd
