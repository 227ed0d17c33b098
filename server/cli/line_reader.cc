#include "server/cli/line_reader.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>

#include "policy/error.h"

namespace browserd::cli {
namespace {

// Room for the largest upload in base64.
constexpr size_t kMaxLineBytes = size_t{140} << 20U;

}  // namespace

LineReader::LineReader(int descriptor) : descriptor_(descriptor), interrupt_(eventfd(0, EFD_CLOEXEC)) {}

LineReader::~LineReader() { close(interrupt_); }

void LineReader::Interrupt() const { eventfd_write(interrupt_, 1); }

bool LineReader::Fill() {
  std::array<pollfd, 2> ready = {{{.fd = descriptor_, .events = POLLIN}, {.fd = interrupt_, .events = POLLIN}}};
  while (poll(ready.data(), ready.size(), -1) < 0 && errno == EINTR) continue;
  std::array<char, size_t{64} * 1024> buffer{};
  const ssize_t size = ready[1].revents == 0 ? read(descriptor_, buffer.data(), buffer.size()) : 0;
  if (size > 0) unread_.assign(buffer.data(), size);
  return size > 0;
}

std::optional<absl::StatusOr<std::string>> LineReader::Next() {
  std::string line;
  size_t end = std::string::npos;
  while (end == std::string::npos && (!unread_.empty() || Fill())) {
    end = unread_.find('\n');
    if (line.size() <= kMaxLineBytes) line.append(unread_, 0, end);
    unread_.erase(0, end == std::string::npos ? end : end + 1);
  }
  if (end == std::string::npos && line.empty()) return std::nullopt;
  if (line.size() > kMaxLineBytes) return Error(code::kInvalid, "the line is longer than 140 MB", "too_large");
  return line;
}

}  // namespace browserd::cli
