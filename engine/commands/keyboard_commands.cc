// Text entry, keys and the clipboard.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "engine/commands/element_actions.h"
#include "engine/commands/handlers.h"
#include "policy/entered_text.h"
#include "policy/proto_json.h"
#include "policy/text.h"

namespace browserd {
namespace {

using enum Input::Kind;

Key DeleteKey() { return {.name = "Delete", .code = "Delete", .key_code = 46}; }

// Takes in what the page has copied by script since the last action ended.
Task<std::string> CurrentClipboard(Scope& scope) {
  CO_ASSIGN_OR_RETURN(const Json copied, co_await scope.Ask({scope.frame()}, "takeCopied"));
  if (copied.is_string()) scope.workspace().clipboard = AsString(copied);
  co_return scope.workspace().clipboard;
}

Task<> Paste(Scope& scope) {
  if (scope.for_model && !scope.session().secrets().empty())
    co_return Error(code::kInvalid, "pasting could take a variable to another site; use fill", "variable_not_allowed");
  CO_ASSIGN_OR_RETURN(const std::string text, co_await CurrentClipboard(scope));
  if (text.empty()) co_return Error(code::kEngineError, "the session's clipboard is empty", "no_effect");
  Action action(scope, {kInsertion, "paste", text});
  CO_ASSIGN_OR_RETURN(const Json focus, co_await action.AimAtWhatever());
  CO_ASSIGN_OR_RETURN(const Json offered, co_await action.frame()->Run(scope.call, "offerPaste", text));
  if (offered == "nowhere")
    co_return Error(code::kEngineError, "nothing that takes text has the focus", "not_editable");
  if (offered == "insert") {
    const std::string fitting =
        FlagAt(focus, "multiline") ? text : absl::StrReplaceAll(text, {{"\r", ""}, {"\n", " "}});
    CO_RETURN_IF_ERROR(co_await action.Await(action.devices().Insert(fitting)));
  }
  co_return (co_await action.Finish()).status();
}

Task<> Copy(Scope& scope, bool cut) {
  Action action(scope, {cut ? kKey : kHarmless, "cut with", "Delete"});
  CO_RETURN_IF_ERROR(co_await action.AimAtWhatever());
  CO_ASSIGN_OR_RETURN(const Json copied, co_await action.frame()->Run(scope.call, "copySelection", cut ? "cut" : "copy"));
  if (StringAt(copied, "text").empty())
    co_return Error(code::kEngineError, "nothing that can be copied is selected", "no_effect");
  if (FlagAt(copied, "remove")) CO_RETURN_IF_ERROR(co_await action.Await(action.devices().TapAlone(DeleteKey())));
  CO_RETURN_IF_ERROR(co_await action.Finish());
  scope.workspace().clipboard = StringAt(copied, "text");
  co_return absl::OkStatus();
}

Task<> RunShortcut(Scope& scope, Shortcut shortcut) {
  return shortcut == Shortcut::kPaste ? Paste(scope) : Copy(scope, shortcut == Shortcut::kCut);
}

// Real input goes wherever the focus is by then, which another site's frame can take at any moment. So a secret is
// put in from within the field's own document.
Task<> InsertFromWithin(Scope& scope, Action& action, std::string_view mode, std::string_view text) {
  co_return (co_await action.frame()->Run(scope.call, "insertText", {{"mode", mode}, {"text", text}})).status();
}

Task<> SendChord(Action& action, const std::vector<Key>& keys) {
  cdp::Reply last;
  for (const Key& key : keys) action.devices().KeyDown(key);
  for (const Key& key : keys | std::views::reverse) last = action.devices().KeyUp(key);
  co_return co_await action.Await(last);
}

// Leaves the field focused, with what `mode` replaces selected.
Task<Json> AimAtField(Action& action, const Locator& locator, std::string_view mode, std::string_view text) {
  const Json request = {{"purpose", "enter"}, {"entry", {{"mode", mode}, {"text", text}}}};
  CO_ASSIGN_OR_RETURN(Json aimed, co_await action.AimAt(locator, request));
  if (aimed.contains("keys")) {
    CO_ASSIGN_OR_RETURN(const std::vector<Key> keys, ParseChord(StringAt(aimed, "keys")));
    CO_RETURN_IF_ERROR(co_await SendChord(action, keys));
  }
  co_return aimed;
}

struct Typing {
  Duration delay{};
  bool into_field = true;
  bool secret = false;
};

Task<> SendTyping(Scope& scope, Action& action, std::string_view text, Typing how) {
  // The page may move the focus to a button meanwhile, which a space key would press.
  const bool spare_space = how.into_field && !scope.session().held_categories().empty();
  while (!text.empty()) {
    const std::string_view character = FirstChars(text, 1);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : character.size());
    const bool insert = character == "\t" || (spare_space && character == " ");
    InputDevices& keyboard = action.devices();
    if (how.secret && character != "\n" && character != "\r") {
      CO_RETURN_IF_ERROR(co_await InsertFromWithin(scope, action, "type", character));
    } else {
      CO_RETURN_IF_ERROR(
          co_await action.Await(insert ? keyboard.Insert(character) : keyboard.TapAlone(KeyForCharacter(character))));
    }
    if (!text.empty()) CO_RETURN_IF_ERROR(co_await scope.call.Sleep(how.delay));
  }
  co_return absl::OkStatus();
}

absl::Status CheckNotDiverted(const Locator& locator, const Json& outcome) {
  if (!outcome.contains("diverted")) return absl::OkStatus();
  return Error(code::kEngineError,
               absl::StrCat("the page moved the focus from ", StringAt(locator.query, "shown"), " to ",
                            StringAt(outcome, "diverted"), ", which was kept from getting the text"),
               "focus_lost");
}

absl::Status Mismatch(const Locator& locator, const Json& held) {
  std::string holds = FlagAt(held, "secret") ? "something else" : Quote(StringAt(held, "value"));
  if (held.contains("strayedTo"))
    absl::StrAppend(&holds, ", and the focus is in ", StringAt(held, "strayedTo"), ", which may have had the text");
  return Error(code::kEngineError,
               absl::StrCat("the page did not take the text as it was entered: ", StringAt(locator.query, "shown"),
                            " now holds ", holds),
               "value_mismatch");
}

bool HoldsAsCents(std::string_view entered, const Json& held) {
  return !FlagAt(held, "secret") && ReadsAsCents(entered, StringAt(held, "value"));
}

bool TookTyping(std::string_view before, std::string_view typed, const Json& held) {
  const std::string& after = StringAt(held, "value");
  if (FlagAt(held, "picked")) return !after.empty() && after != before;
  return FlagAt(held, "tookAll") ||
         (ShowsTyping(before, typed, after) && (!FlagAt(held, "secret") || ShowsExactly(typed, after)));
}

Task<v1::FillResult> Fill(Scope& scope, const v1::Fill& args) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  co_return co_await FillIn(scope, locator, args.text());
}

Task<v1::TypeResult> Type(Scope& scope, const v1::Type& args) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  co_return co_await TypeInto(scope, locator, args);
}

Task<v1::PressResult> Press(Scope& scope, const v1::Press& args) {
  CO_RETURN_IF_ERROR(co_await PressKey(scope, nullptr, args.key()));
  v1::PressResult result;
  result.set_pressed(true);
  co_return result;
}

Task<> SendText(Scope& scope, const std::string& text, bool by_keys) {
  if (text.empty()) co_return Invalid("text is required");
  Action action(scope, {by_keys ? kTyping : kInsertion, by_keys ? "type" : "insert", text});
  CO_ASSIGN_OR_RETURN(const Json focus, co_await action.AimAtWhatever());
  if (by_keys) {
    CO_RETURN_IF_ERROR(co_await SendTyping(scope, action, text, {.into_field = FlagAt(focus, "editable")}));
  } else if (FlagAt(focus, "editable")) {
    CO_RETURN_IF_ERROR(co_await action.Await(action.devices().Insert(text)));
  } else {
    co_return Error(code::kEngineError, "nothing that takes text has the focus; click or focus a field first",
                    "not_editable");
  }
  co_return (co_await action.Finish()).status();
}

Task<> SendKeyEvent(Scope& scope, const std::string& name, bool down) {
  CO_ASSIGN_OR_RETURN(const std::vector<Key> keys, ParseChord(name));
  if (keys.size() > 1) co_return Invalid("keydown and keyup take one key; use press for a chord");
  const Key& key = keys.front();
  if (const Shortcut shortcut = ShortcutOf(key, scope.tab->input.modifiers()); down && shortcut != Shortcut::kNone) {
    co_return co_await RunShortcut(scope, shortcut);
  }
  Action action(scope, {kKey, down ? "press down" : "release", key.name});
  CO_RETURN_IF_ERROR(co_await action.AimBlindly());
  CO_RETURN_IF_ERROR(co_await action.Await(down ? action.devices().KeyDown(key) : action.devices().KeyUp(key)));
  co_return (co_await action.Finish()).status();
}

Task<v1::KeyboardResult> Keyboard(Scope& scope, const v1::Keyboard& args) {
  v1::KeyboardResult result;
  if (args.action() == v1::Keyboard::ACTION_TYPE) result.set_typed(true);
  if (args.action() == v1::Keyboard::ACTION_INSERTTEXT) result.set_inserted(true);
  if (args.action() == v1::Keyboard::ACTION_KEYDOWN) result.set_keydown(true);
  if (args.action() == v1::Keyboard::ACTION_KEYUP) result.set_keyup(true);
  CO_RETURN_IF_ERROR(co_await (result.typed() || result.inserted()
                                   ? SendText(scope, args.text(), result.typed())
                                   : SendKeyEvent(scope, args.key(), result.keydown())));
  co_return result;
}

Task<v1::ClipboardResult> Clipboard(Scope& scope, const v1::Clipboard& args) {
  v1::ClipboardResult result;
  CO_ASSIGN_OR_RETURN(const std::string text, co_await CurrentClipboard(scope));
  if (args.action() == v1::Clipboard::ACTION_READ) {
    result.set_text(text);
  } else if (args.action() == v1::Clipboard::ACTION_WRITE) {
    scope.workspace().clipboard = args.text();
    result.set_written(true);
  } else if (args.action() == v1::Clipboard::ACTION_COPY) {
    CO_RETURN_IF_ERROR(co_await Copy(scope, false));
    result.set_copied(true);
  } else {
    CO_RETURN_IF_ERROR(co_await Paste(scope));
    result.set_pasted(true);
  }
  co_return result;
}

}  // namespace

bool HoldsSecret(const Scope& scope, const std::string& text) { return scope.session().secrets().Redact(text) != text; }

Task<v1::FillResult> FillIn(Scope& scope, const Locator& locator, const std::string& text) {
  Action action(scope, {kInsertion, text.empty() ? "clear" : "fill", text});
  CO_ASSIGN_OR_RETURN(const Json aimed, co_await AimAtField(action, locator, "fill", text));
  if (!FlagAt(aimed, "done") && HoldsSecret(scope, text)) {
    CO_RETURN_IF_ERROR(co_await InsertFromWithin(scope, action, "fill", text));
  } else if (!FlagAt(aimed, "done")) {
    CO_RETURN_IF_ERROR(
        co_await action.Await(text.empty() ? action.devices().TapAlone(DeleteKey()) : action.devices().Insert(text)));
  }
  CO_ASSIGN_OR_RETURN(Json outcome, co_await action.Finish("held"));
  CO_RETURN_IF_ERROR(CheckNotDiverted(locator, outcome));
  if (HoldsAsCents(text, At(outcome, "held"))) {
    CO_RETURN_IF_ERROR(co_await InsertFromWithin(scope, action, "fill", WithCents(text)));
    CO_ASSIGN_OR_RETURN(outcome, co_await action.Finish("held"));
  }
  const Json& held = At(outcome, "held");
  const std::string& value = StringAt(held, "value");
  v1::FillResult result;
  result.set_filled(true);
  if (!held.contains("value") || value == text || FlagAt(held, "tookAll")) co_return result;
  if (!IsReformatting(text, value) || (FlagAt(held, "secret") && !ShowsExactly(text, value)))
    co_return Mismatch(locator, held);
  if (!FlagAt(held, "secret")) result.set_value(Shorten(value, 2000));
  co_return result;
}

Task<v1::TypeResult> TypeInto(Scope& scope, const Locator& locator, const v1::Type& typing) {
  const std::string_view text = typing.text();
  // Enter often sends and empties the field, so the check comes before it.
  const std::string_view first_line = text.substr(0, text.find_first_of("\r\n"));
  const Typing how{.delay = typing.delay() * 1ms, .secret = HoldsSecret(scope, typing.text())};
  Action action(scope, {kTyping, "type", typing.text()});
  CO_ASSIGN_OR_RETURN(const Json aimed, co_await AimAtField(action, locator, typing.clear() ? "retype" : "type", first_line));
  if (!FlagAt(aimed, "done")) {
    if (typing.clear()) CO_RETURN_IF_ERROR(co_await action.Await(action.devices().TapAlone(DeleteKey())));
    CO_RETURN_IF_ERROR(co_await SendTyping(scope, action, first_line, how));
  }
  const Json typed = (co_await action.frame()->Run(scope.call, "afterTyping")).value_or(Json());
  CO_RETURN_IF_ERROR(CheckNotDiverted(locator, typed));
  const Json& held = At(typed, "held");
  const std::string before = typing.clear() || FlagAt(aimed, "done") ? "" : StringAt(aimed, "held", "value");
  v1::TypeResult result;
  result.set_typed(true);
  // Digits alone are how a person types into a field for cents.
  if (std::ranges::all_of(first_line, absl::ascii_isdigit) && StringAt(held, "value") != before &&
      HoldsAsCents(first_line, held)) {
    result.set_value(StringAt(held, "value"));
  } else if (held.contains("value") && !first_line.empty() && !TookTyping(before, first_line, held)) {
    co_return Mismatch(locator, held);
  }
  CO_RETURN_IF_ERROR(co_await SendTyping(scope, action, text.substr(first_line.size()), how));
  CO_RETURN_IF_ERROR(co_await action.Finish());
  co_return result;
}

Task<> PressKey(Scope& scope, const Locator* locator, const std::string& chord) {
  CO_ASSIGN_OR_RETURN(const std::vector<Key> keys, ParseChord(chord));
  if (locator != nullptr) CO_RETURN_IF_ERROR(co_await FocusOn(scope, *locator));
  unsigned modifiers = scope.tab->input.modifiers();
  for (const Key& key : keys) modifiers |= key.modifier;
  if (const Shortcut shortcut = ShortcutOf(keys.back(), modifiers); shortcut != Shortcut::kNone) {
    co_return co_await RunShortcut(scope, shortcut);
  }
  Action action(
      scope,
      {kKey,
       absl::StrCat("press", keys.size() > 1 ? " with " + chord.substr(0, chord.rfind('+', chord.size() - 2)) : ""),
       keys.back().name});
  CO_RETURN_IF_ERROR(co_await action.AimBlindly());
  CO_RETURN_IF_ERROR(co_await SendChord(action, keys));
  co_return (co_await action.Finish()).status();
}

void AddKeyboardCommands(Handlers& handlers) {
  handlers.Add(Fill);
  handlers.Add(Type);
  handlers.Add(Press);
  handlers.Add(Keyboard);
  handlers.Add(Clipboard);
}

}  // namespace browserd
