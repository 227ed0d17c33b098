#pragma once

#include <filesystem>
#include <memory>

#include "engine/store/store.h"

namespace browserd {

// A store in `file`, which is opened, or made, when it is first used. Several processes may use one file.
std::unique_ptr<Store> MakeSqliteStore(std::filesystem::path file);

}  // namespace browserd
