#pragma once

#include "engine/cdp/connection.h"
#include "engine/page/page_setup.h"

namespace browserd {

// The one part of a setup that workers get too.
inline constexpr const char* kConditionsByRule = "Network.emulateNetworkConditionsByRule";

// The parameters of Target.setAutoAttach for a page's frames and workers.
Json AutoAttachToChildren();

// Lets a worker that has just been attached run.
void StartWorker(cdp::Channel& worker, const PageSetup& setup);

}  // namespace browserd
