#include "policy/keys.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <optional>

#include "policy/error.h"
#include "policy/text.h"

namespace browserd {
namespace {

struct NamedKey {
  // The first is the key's own name.
  std::string_view names;
  std::string_view code;
  int key_code;
  unsigned modifier = 0;
};

constexpr NamedKey kNamedKeys[] = {
    {"Enter Return NumpadEnter", "Enter", 13},
    {"Tab", "Tab", 9},
    {"Backspace", "Backspace", 8},
    {"Delete Del", "Delete", 46},
    {"Insert", "Insert", 45},
    {"Escape Esc", "Escape", 27},
    {"Home", "Home", 36},
    {"End", "End", 35},
    {"PageUp", "PageUp", 33},
    {"PageDown", "PageDown", 34},
    {"ArrowLeft Left", "ArrowLeft", 37},
    {"ArrowUp Up", "ArrowUp", 38},
    {"ArrowRight Right", "ArrowRight", 39},
    {"ArrowDown Down", "ArrowDown", 40},
    {"CapsLock", "CapsLock", 20},
    {"ContextMenu", "ContextMenu", 93},
    {"Shift", "ShiftLeft", 16, kShift},
    {"Control Ctrl ControlOrMeta", "ControlLeft", 17, kControl},
    {"Alt Option", "AltLeft", 18, kAlt},
    {"Meta Cmd Command", "MetaLeft", 91, kMeta},
};

struct SymbolKey {
  char plain;
  char shifted;
  std::string_view code;
  int key_code;
};

constexpr SymbolKey kSymbolKeys[] = {
    {' ', ' ', "Space", 32},       {'`', '~', "Backquote", 192},   {'-', '_', "Minus", 189},
    {'=', '+', "Equal", 187},      {'[', '{', "BracketLeft", 219}, {']', '}', "BracketRight", 221},
    {'\\', '|', "Backslash", 220}, {';', ':', "Semicolon", 186},   {'\'', '"', "Quote", 222},
    {',', '<', "Comma", 188},      {'.', '>', "Period", 190},      {'/', '?', "Slash", 191},
    {'0', ')', "Digit0", 48},      {'1', '!', "Digit1", 49},       {'2', '@', "Digit2", 50},
    {'3', '#', "Digit3", 51},      {'4', '$', "Digit4", 52},       {'5', '%', "Digit5", 53},
    {'6', '^', "Digit6", 54},      {'7', '&', "Digit7", 55},       {'8', '*', "Digit8", 56},
    {'9', '(', "Digit9", 57},
};

std::optional<Key> FindKey(std::string_view name) {
  if (CountChars(name) == 1) return KeyForCharacter(name);
  for (const NamedKey& key : kNamedKeys) {
    const std::vector<std::string_view> names = absl::StrSplit(key.names, ' ');
    const auto is_it = [&](std::string_view known) { return absl::EqualsIgnoreCase(name, known); };
    if (!is_it(key.code) && std::ranges::none_of(names, is_it)) continue;
    return Key{std::string(names[0]), std::string(key.code), key.key_code, key.code == "Enter" ? "\r" : "",
               key.modifier};
  }
  for (const SymbolKey& key : kSymbolKeys) {
    if (absl::EqualsIgnoreCase(name, key.code)) return KeyForCharacter({&key.plain, 1});
  }
  if (name.size() == 4 && name.starts_with("Key")) return KeyForCharacter(absl::AsciiStrToLower(name.substr(3)));
  int number = 0;
  if (absl::StartsWithIgnoreCase(name, "F") && absl::SimpleAtoi(name.substr(1), &number) && number >= 1 &&
      number <= 12) {
    return Key{absl::StrCat("F", number), absl::StrCat("F", number), 111 + number};
  }
  return std::nullopt;
}

}  // namespace

Key KeyForCharacter(std::string_view character) {
  if (character == "\n" || character == "\r") return FindKey("Enter").value_or(Key());
  Key key{.name = std::string(character), .text = std::string(character)};
  const char c = character.size() == 1 ? character[0] : '\0';
  if (absl::ascii_isalpha(c)) {
    key.code = absl::StrCat("Key", absl::AsciiStrToUpper(character));
    key.key_code = static_cast<unsigned char>(absl::ascii_toupper(c));
    key.shifted = absl::ascii_isupper(c);
  }
  for (const SymbolKey& symbol : kSymbolKeys) {
    if (c != symbol.plain && c != symbol.shifted) continue;
    key.code = symbol.code;
    key.key_code = symbol.key_code;
    key.shifted = c != symbol.plain;
  }
  return key;
}

Key Shifted(const Key& key) {
  if (key.name.size() != 1) return key;
  const auto* const symbol = std::ranges::find(kSymbolKeys, key.name[0], &SymbolKey::plain);
  return KeyForCharacter(symbol == std::end(kSymbolKeys) ? absl::AsciiStrToUpper(key.name)
                                                         : std::string(1, symbol->shifted));
}

absl::StatusOr<std::vector<Key>> ParseChord(std::string_view chord) {
  std::vector<Key> keys;
  for (std::string_view rest = chord;;) {
    // A "+" at the start of a part is that key, not a separator.
    const size_t end = rest.find('+', 1);
    std::string_view name = rest.substr(0, end);
    if (name.size() > 1) name = absl::StripAsciiWhitespace(name);
    const std::optional<Key> key = FindKey(name);
    if (!key || (end != std::string_view::npos && key->modifier == 0)) {
      return Invalid(absl::StrCat(Quote(chord), " is not a key or chord such as Enter, ArrowDown, a or Control+a; ",
                                  "use type for text"));
    }
    keys.push_back(*key);
    if (end == std::string_view::npos) break;
    rest.remove_prefix(end + 1);
  }
  // People write Control+A for the A key, not for Control+Shift+a.
  if (keys.size() > 1 && keys.back().code.starts_with("Key"))
    keys.back() = KeyForCharacter(absl::AsciiStrToLower(keys.back().name));
  return keys;
}

}  // namespace browserd
