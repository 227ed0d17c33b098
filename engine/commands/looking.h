#pragma once

#include <string>

#include "engine/commands/scope.h"
#include "policy/text.h"

// Looks at the page, for the reading commands and for what a request asks to have included.
namespace browserd {

Task<v1::SnapshotResult> TakeSnapshot(Scope& scope, const v1::Snapshot& args);
Task<v1::SnapshotDiffResult> DiffSnapshot(Scope& scope, const v1::SnapshotDiff& args);
Task<v1::ContentResult> GetContent(Scope& scope, const v1::GetContent& args);
Task<> AwaitText(Scope& scope, const std::string& text);

// A failure is reported in the result, since the command before it has succeeded.
asio::awaitable<v1::Included> LookAfterCommand(Scope& scope, const v1::Include& include);

// Fills in `truncated` and `next_offset`, and gives the part of `text` that the reply is to hold.
template <typename Result>
std::string_view PartOf(std::string_view text, size_t offset, size_t max_chars, Result& result) {
  // Default gRPC clients refuse a message of 4 MiB.
  constexpr size_t kMaxBytes = 3'900'000;
  text.remove_prefix(FirstChars(text, offset).size());
  const std::string_view part = FirstBytes(FirstChars(text, max_chars), kMaxBytes);
  if (part.size() < text.size()) {
    result.set_truncated(true);
    result.set_next_offset(static_cast<int>(offset + CountChars(part)));
  }
  return part;
}

}  // namespace browserd
