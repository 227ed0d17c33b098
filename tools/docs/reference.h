#pragma once

#include <string>

namespace browserd {

// The pages of docs/ that are written from the .proto files.
std::string CommandReference();
std::string CallReference();
std::string ConfigurationReference();

// limits.md, which is otherwise written by hand, with its last section made anew.
std::string WithFieldLimits(const std::string& page);

}  // namespace browserd
