#pragma once

#include "engine/page/network_log.h"

namespace browserd {

// The exchanges as a HAR 1.2 file.
Task<std::string> WriteHar(const Call& call, const Exchanges& exchanges);

}  // namespace browserd
