#pragma once

#include <string>
#include <string_view>

namespace browserd {

// The usual media type of a file with this name, or "application/octet-stream".
std::string MediaTypeOf(std::string_view file_name);

}  // namespace browserd
