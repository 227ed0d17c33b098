#pragma once

#include <spdlog/common.h>

#include <string_view>

#include "policy/json.h"

namespace browserd {

// Sends all logging to stderr as one JSON object per line, from `level` up.
void StartLogging(spdlog::level::level_enum level);

// Writes a line with `time`, `level`, `event` and the given fields.
void Log(spdlog::level::level_enum level, std::string_view event, const Json& fields = Json::object());

}  // namespace browserd
