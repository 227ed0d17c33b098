#pragma once

#include <cstdlib>
#include <string>

namespace browserd {

// The value of one of this process's environment variables, or "" if it has none.
inline std::string ProcessEnvironment(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
  return value == nullptr ? "" : value;
}

}  // namespace browserd
