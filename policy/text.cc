#include "policy/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <unicode/unistr.h>

#include <algorithm>

namespace browserd {
namespace {

bool StartsChar(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

}  // namespace

size_t CountChars(std::string_view text) { return std::ranges::count_if(text, StartsChar); }

std::string_view FirstChars(std::string_view text, size_t count) {
  if (text.size() <= count) return text;
  return {text.begin(), std::ranges::find_if(text, [&](char byte) { return StartsChar(byte) && count-- == 0; })};
}

std::string_view FirstBytes(std::string_view text, size_t count) {
  while (count > 0 && count < text.size() && !StartsChar(text[count])) --count;
  return text.substr(0, count);
}

bool CutToChars(std::string& text, size_t count) {
  const size_t before = text.size();
  text.resize(FirstChars(text, count).size());
  return text.size() < before;
}

std::string Shorten(std::string_view text, size_t count) {
  const std::string_view kept = FirstChars(text, count);
  return absl::StrCat(kept, kept.size() < text.size() ? "…" : "");
}

std::string Quote(std::string_view text) {
  // A URL's escapes can stand for any bytes, and a client cannot read a reply whose text is not UTF-8.
  std::string valid;
  icu::UnicodeString::fromUTF8(Shorten(text, 120)).toUTF8String(valid);
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(valid), "\"");
}

std::string_view TrimPasted(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    text = absl::StripAsciiWhitespace(text);
    for (const std::string_view space : {"\u00A0", "\u200B", "\u200E", "\u202F", "\u3000", "\uFEFF"}) {
      text = absl::StripSuffix(absl::StripPrefix(text, space), space);
    }
  }
  return text;
}

}  // namespace browserd
