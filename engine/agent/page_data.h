#pragma once

#include <absl/strings/str_cat.h>

#include <string>

#include "engine/base/random.h"

namespace browserd {

// Page text between marks that the page cannot guess, and so cannot close.
inline std::string AsData(std::string_view text) {
  const std::string mark = "page-" + RandomToken(4);
  return absl::StrCat("<", mark, ">\n", text, "\n</", mark, ">");
}

}  // namespace browserd
