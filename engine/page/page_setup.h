#pragma once

#include <map>
#include <string>

#include "browserd/v1/settings.pb.h"
#include "policy/json.h"

namespace browserd {

// What a context is for. A read's has no screen to draw on and follows nothing that only commands need.
enum class Purpose : uint8_t { kRead, kCommands };

// CDP commands, by method, that every page of a context gets before it runs.
using PageSetup = std::map<std::string, Json>;

// The commands that put a browser's settings into effect. `user_agent` is Chromium's own.
PageSetup SetupFor(const v1::BrowserSettings& settings, Purpose purpose, const std::string& user_agent);

// The parameters of Emulation.setDeviceMetricsOverride.
Json DeviceMetrics(const v1::Viewport& viewport, double scale = 1, bool mobile = false);

}  // namespace browserd
