#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <thread>

namespace browserd::cli {

enum class Tone : uint8_t { kPlain = 0, kQuiet = 2, kBad = 31, kGood = 32, kWarning = 33 };

// `text` in colour if stderr is a terminal and NO_COLOR is not set.
std::string Tinted(Tone tone, std::string_view text);

// Without the characters that a terminal would obey, since pages choose much of what is printed.
std::string WithoutControls(std::string_view text);

// Writes and flushes one line, first taking away any line of progress. From any thread.
void WriteLine(std::ostream& stream, std::string_view line);

// While it lasts, and if stderr is a terminal, one line there says what is being waited for and for how long. Work that
// ends within a second shows nothing.
class Progress {
 public:
  explicit Progress(std::string activity);

 private:
  std::jthread ticker_;
};

}  // namespace browserd::cli
