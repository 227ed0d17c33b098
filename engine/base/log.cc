#include "engine/base/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace browserd {

void StartLogging(spdlog::level::level_enum level) {
  // A log reader that stalls must not stall the engine, so the oldest waiting lines give way.
  spdlog::init_thread_pool(4096, 1);
  spdlog::set_default_logger(spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>("browserd"));
  spdlog::set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)", spdlog::pattern_time_type::utc);
  spdlog::set_level(level);
}

void Log(spdlog::level::level_enum level, std::string_view event, const Json& fields) {
  if (!spdlog::should_log(level)) return;
  const std::string rest = DumpJson(fields);
  // The pattern has opened the object.
  spdlog::log(level, R"("event":{}{}{})", DumpJson(event), fields.empty() ? "" : ",", std::string_view(rest).substr(1));
}

}  // namespace browserd
