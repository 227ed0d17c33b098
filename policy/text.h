#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// UTF-8 text, measured in Unicode code points.
namespace browserd {

size_t CountChars(std::string_view text);

// The first `count` characters.
std::string_view FirstChars(std::string_view text, size_t count);

// As many whole characters as fit in `count` bytes.
std::string_view FirstBytes(std::string_view text, size_t count);

// Cuts `text` to `count` characters and says whether anything was lost.
bool CutToChars(std::string& text, size_t count);

// At most `count` characters, with an ellipsis after them if there were more.
std::string Shorten(std::string_view text, size_t count);

// Shortened and in quotes, for naming outside text in a message.
std::string Quote(std::string_view text);

// Without the spaces, also no-break and zero-width ones, that pasting leaves at either end.
std::string_view TrimPasted(std::string_view text);

}  // namespace browserd
