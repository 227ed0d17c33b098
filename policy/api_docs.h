#pragma once

#include <google/protobuf/descriptor.h>

#include <string>

// The comments of the .proto files, which are the API's one description.
namespace browserd {

// The comment above a message, field or other declaration, as one line.
std::string CommentOnSymbol(std::string_view full_name);

template <typename Descriptor>
std::string CommentOn(const Descriptor& declaration) {
  return CommentOnSymbol(declaration.full_name());
}

}  // namespace browserd
