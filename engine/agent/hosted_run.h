#pragma once

#include <functional>

#include "engine/agent/agent_models.h"
#include "engine/agent/run_spec.h"
#include "engine/commands/dispatcher.h"

namespace browserd {

// One Execute on the engine `browser-use`: the service's own agent does the task in the service's own browser. What
// cannot be enforced there is refused before anything is sent. `place` says whose run it is and with which browser.
asio::awaitable<v1::ExecuteResponse> RunHosted(Call call, const RunSpec& spec, const SessionSpec& place,
                                               Dispatcher& dispatcher, const AgentModels& models,
                                               std::function<void(const std::string&)> on_live_url);

}  // namespace browserd
