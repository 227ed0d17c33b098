#include "engine/agent/turn_text.h"

#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include "engine/agent/model_actions.h"
#include "engine/agent/page_data.h"
#include "policy/line_diff.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kStepsShown = 15;
constexpr size_t kChangeChars = 600;

std::string ChangeText(const View& before, const View& view) {
  if (before.url != view.url) return "";
  const LineDiff diff = DiffLines(RenderAll(before.rows), RenderAll(view.rows));
  return diff.text.empty() ? "(nothing changed)\n"
                           : absl::StrCat("(changed)\n", Shorten(diff.text, kChangeChars), "\n");
}

void AddWords(const Json& value, const View& view, std::string& words) {
  if (value.is_structured()) {
    // The element comes first, wherever its key sorts.
    for (const char* key : {"selector", "source"}) AddWords(At(value, key), view, words);
    for (const auto& item : value.items()) {
      if (item.key() != "selector" && item.key() != "source") AddWords(item.value(), view, words);
    }
  } else if (const Row* row = view.Find(AsString(value))) {
    absl::StrAppend(&words, " ", row->role,
                    row->name.empty() ? " " + AsString(value) : " " + DumpJson(Shorten(row->name, 60)));
  } else if (!AsString(value).empty() || AsInt(value) != 0) {
    absl::StrAppend(&words, " ", value.is_string() ? DumpJson(Shorten(AsString(value), 200)) : DumpJson(value));
  }
}

}  // namespace

std::string TaskText(const RunSpec& spec, const RunBounds& bounds, const Variables& variables) {
  std::string text =
      absl::StrCat("Today is ", absl::FormatTime("%A %Y-%m-%d", absl::Now(), absl::UTCTimeZone()), ".\n");
  if (!bounds.places.empty())
    absl::StrAppend(&text, "You may visit only ", Shorten(bounds.places.ToString(), 500), ".\n");
  if (const std::string names = variables.Names(); !names.empty()) {
    absl::StrAppend(&text, "Write these as they are in a field's text, and their secret values are put in: ", names,
                    "\n");
  }
  if (spec.schema)
    absl::StrAppend(
        &text, "finish also needs \"output\", which must fit this JSON Schema: ", DumpJson(spec.schema->json), "\n");
  return absl::StrCat(text, "Task: ", spec.secrets.Redact(spec.request.task()));
}

std::string TurnText(const RunMemory& memory, const View& view, const View& before, std::string_view result,
                     int steps_left) {
  const size_t hidden = memory.steps.size() - std::min(memory.steps.size(), kStepsShown);
  std::string text = memory.steps.empty() ? "No steps yet.\n" : "Steps so far:\n";
  if (hidden > 0) absl::StrAppend(&text, "(", hidden, " earlier ones)\n");
  for (const std::string& step : memory.steps | std::views::drop(hidden)) absl::StrAppend(&text, step, "\n");
  if (!memory.notes.empty()) absl::StrAppend(&text, "Your notes: ", memory.notes, "\n");
  if (view.wall != v1::BLOCKER_UNSPECIFIED)
    absl::StrAppend(&text, "This page is a captcha or bot check. Leave it, or ask a person.\n");
  const std::string page =
      absl::StrCat(result.empty() ? ChangeText(before, view) : absl::StrCat("(result)\n", result, "\n"),
                   "URL: ", Shorten(view.url, 300), "\nTitle: ", view.title,
                   view.tabs.empty() ? "" : "\nTabs:", view.tabs, "\n", view.snapshot);
  return absl::StrCat(text, AsData(page), "\nActions left, finish included: ", steps_left);
}

std::string ActionInWords(const v1::ModelAction& action, const View& view) {
  std::string words = NameOf(action);
  AddWords(ToJson(ArgumentsOf(action)), view, words);
  return Shorten(words, 1000);
}

}  // namespace browserd
