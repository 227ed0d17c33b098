#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/page/page_setup.h"

namespace browserd {

// Chromium's command line for the pool.
std::vector<std::string> ChromiumFlags(Purpose purpose, uint16_t proxy_port, bool sandbox);

// The same for a person's Chrome.
std::vector<std::string> DesktopFlags(bool headless, uint16_t proxy_port, bool sandbox);

}  // namespace browserd
