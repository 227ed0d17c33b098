#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>

namespace browserd::cli {

// Reads lines of bounded length from a descriptor, in a way that another thread can end.
class LineReader {
 public:
  explicit LineReader(int descriptor);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // Nothing at the end. A line that is too long is skipped and gives `invalid_argument`.
  std::optional<absl::StatusOr<std::string>> Next();

  void Interrupt() const;

 private:
  bool Fill();

  int descriptor_;
  int interrupt_;
  std::string unread_;
};

}  // namespace browserd::cli
