#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

// The keys of a US keyboard, and any other character as a key of its own.
namespace browserd {

// Chromium's bits for the modifier keys.
inline constexpr unsigned kAlt = 1;
inline constexpr unsigned kControl = 2;
inline constexpr unsigned kMeta = 4;
inline constexpr unsigned kShift = 8;

struct Key {
  // As a page's `event.key`, `event.code` and `event.keyCode` give it.
  std::string name;
  std::string code;
  int key_code = 0;
  // What it types, if anything.
  std::string text;
  // For a modifier key, its bit.
  unsigned modifier = 0;
  // The character is typed with Shift.
  bool shifted = false;
};

// `character` is one code point.
Key KeyForCharacter(std::string_view character);

// The key that is in the same place while Shift is down.
Key Shifted(const Key& key);

// A key or chord such as "Control+Shift+k", in any case. The last key is the one that the others modify. Fails with
// `invalid_argument`.
absl::StatusOr<std::vector<Key>> ParseChord(std::string_view chord);

}  // namespace browserd
