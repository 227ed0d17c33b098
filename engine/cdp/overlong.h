#pragma once

#include <string_view>

#include "engine/cdp/transport.h"

namespace browserd::cdp {

// Whether a message that starts like this is too long to be parsed. What a page logs gets less room than an answer.
inline bool IsOverlong(std::string_view start) {
  constexpr size_t kMaxConsoleBytes = size_t{16} << 20U;
  return start.size() > (start.starts_with(R"({"method":"Runtime.)") ? kMaxConsoleBytes : kMaxMessageBytes);
}

}  // namespace browserd::cdp
