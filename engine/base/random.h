#pragma once

#include <string>

namespace browserd {

// `count` unguessable bytes.
std::string RandomBytes(size_t count);

// The same as hex digits, for keys and ids.
std::string RandomToken(size_t bytes = 16);

}  // namespace browserd
