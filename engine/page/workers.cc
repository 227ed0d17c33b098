#include "engine/page/workers.h"

#include "engine/page/page.h"

namespace browserd {

Json AutoAttachToChildren() {
  Json params = AutoAttachTo("iframe");
  // Chromium holds a worker back even if the filter leaves it out, and then nobody could let it run.
  params["filter"].push_back({{"type", "worker"}});
  return params;
}

void StartWorker(cdp::Channel& worker, const PageSetup& setup) {
  if (const auto rules = setup.find(kConditionsByRule); rules != setup.end()) {
    worker.Start("Network.enable", {{"maxTotalBufferSize", 0}, {"maxResourceBufferSize", 0}});
    worker.Start(rules->first, rules->second);
  }
  worker.Start("Runtime.runIfWaitingForDebugger");
}

}  // namespace browserd
