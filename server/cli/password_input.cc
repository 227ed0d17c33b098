#include "server/cli/password_input.h"

#include <absl/strings/strip.h>
#include <termios.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "policy/error.h"
#include "server/cli/line_reader.h"
#include "server/cli/signals.h"

namespace browserd::cli {
namespace {

absl::StatusOr<std::string> Ask(LineReader& input) {
  termios usual{};
  if (tcgetattr(STDIN_FILENO, &usual) != 0) return Invalid("the terminal cannot hide a password; pipe it in");
  termios hidden = usual;
  hidden.c_lflag = (hidden.c_lflag & ~tcflag_t{ECHO}) | tcflag_t{ECHONL};
  tcsetattr(STDIN_FILENO, TCSAFLUSH, &hidden);
  std::ignore = std::fputs("Password: ", stderr);
  std::optional<absl::StatusOr<std::string>> line = input.Next();
  tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  return line.value_or("");
}

absl::StatusOr<std::string> Take(LineReader& input) {
  ASSIGN_OR_RETURN(const std::string line, input.Next().value_or(""));
  if (input.Next()) return Invalid("the password must be one line of text");
  return std::string(absl::StripSuffix(absl::StripPrefix(line, "\xEF\xBB\xBF"), "\r"));
}

}  // namespace

absl::StatusOr<std::string> ReadPassword() {
  LineReader input(STDIN_FILENO);
  std::atomic<bool> stopped = false;
  // So that Ctrl-C does not leave the terminal without its echo.
  const StopListener on_stop([&] {
    stopped = true;
    input.Interrupt();
  });
  ASSIGN_OR_RETURN(std::string password, isatty(STDIN_FILENO) != 0 ? Ask(input) : Take(input));
  if (stopped) return Error(code::kCallCancelled, "nothing was stored");
  if (password.empty()) return Invalid("no password was given; type it when asked, or pipe it in");
  return password;
}

}  // namespace browserd::cli
