#pragma once

#include <string>

namespace browserd {

// The pages of docs/ that are written from the .proto files.
std::string CommandReference();
std::string CallReference();
std::string ConfigurationReference();

}  // namespace browserd
