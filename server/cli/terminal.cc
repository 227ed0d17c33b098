#include "server/cli/terminal.h"

#include <absl/strings/str_cat.h>
#include <re2/re2.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <iostream>
#include <mutex>

#include "engine/base/environment.h"

namespace browserd::cli {
namespace {

using std::chrono_literals::operator""s;

constexpr std::string_view kEraseLine = "\r\x1B[K";

std::mutex writing;
bool progress_is_shown = false;

bool IsTerminal() { return isatty(STDERR_FILENO) != 0 && ProcessEnvironment("TERM") != "dumb"; }

void EraseProgress() {
  if (std::exchange(progress_is_shown, false)) std::cerr << kEraseLine;
}

void Tick(const std::stop_token& done, const std::string& activity) {
  const auto start = std::chrono::steady_clock::now();
  std::condition_variable_any never;
  std::unique_lock lock(writing);
  for (int seconds = 1; !never.wait_until(lock, done, start + seconds * 1s, [&] { return done.stop_requested(); });
       ++seconds) {
    std::cerr << absl::StrCat(kEraseLine,
                              Tinted(Tone::kQuiet, absl::StrCat(activity, ", ", seconds, " s (Ctrl-C cancels)")));
    progress_is_shown = true;
  }
  EraseProgress();
}

}  // namespace

std::string Tinted(Tone tone, std::string_view text) {
  if (tone == Tone::kPlain || !IsTerminal() || !ProcessEnvironment("NO_COLOR").empty()) return std::string(text);
  return absl::StrCat("\x1B[", static_cast<int>(tone), "m", text, "\x1B[0m");
}

std::string WithoutControls(std::string_view text) {
  static constexpr LazyRE2 kControl = {R"([\x00-\x08\x0B-\x1F\x7F-\x9F])"};
  std::string safe(text);
  RE2::GlobalReplace(&safe, *kControl, "\uFFFD");
  return safe;
}

void WriteLine(std::ostream& stream, std::string_view line) {
  const std::scoped_lock lock(writing);
  EraseProgress();
  stream << absl::StrCat(line, "\n") << std::flush;
}

Progress::Progress(std::string activity) {
  if (IsTerminal()) ticker_ = std::jthread(Tick, std::move(activity));
}

}  // namespace browserd::cli
