#pragma once

#include <string>

#include "browserd/v1/command.pb.h"

// A file in a reply is the `data` of its result, and travels in several messages if it is large.
namespace browserd {

inline constexpr size_t kChunkBytes = size_t{1} << 20U;

// Moves the file bytes of one message onto the end of `file`. False if it has none.
bool TakeFileData(v1::CommandResponse& reply, std::string& file);

// For a reply that TakeFileData() was true of.
void SetFileData(v1::CommandResponse& reply, std::string bytes);

// A message like `reply` that holds nothing but room for a part of its file.
v1::CommandResponse EmptyChunkOf(const v1::CommandResponse& reply);

}  // namespace browserd
