#include "engine/store/store.h"

#include <absl/strings/str_cat.h>

namespace browserd {

absl::Status NewerFormat(std::string_view found) {
  return Error(code::kStoreUnavailable,
               absl::StrCat("the store has format ", found, " and this browserd knows only format ", Store::kFormat,
                            ", so it was left untouched; run a newer browserd, or use another store"),
               "newer_format");
}

}  // namespace browserd
