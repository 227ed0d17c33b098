#pragma once

#include <string>

#include "engine/agent/driver.h"

// What a run's model is told.
namespace browserd {

// The same on every turn.
std::string TaskText(const RunSpec& spec, const RunBounds& bounds, const Variables& variables);

// `before` is the view of the turn before, and `result` what the last action gave to read.
std::string TurnText(const RunMemory& memory, const View& view, const View& before, std::string_view result,
                     int steps_left);

// Such as `fill textbox "Town" "Oslo"`.
std::string ActionInWords(const v1::ModelAction& action, const View& view);

}  // namespace browserd
