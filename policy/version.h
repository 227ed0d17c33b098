#pragma once

#include <string_view>

namespace browserd {

inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace browserd
