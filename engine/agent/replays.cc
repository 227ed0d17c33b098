#include "engine/agent/replays.h"

#include <absl/strings/escaping.h>

#include "engine/base/log.h"

namespace browserd {
namespace {

constexpr auto kStoreLimit = 5s;

Owner OwnerOf(const RunSpec& spec) { return {spec.caller.agent, spec.request.user()}; }

std::string Encode(const Recording& recording) {
  Json steps = Json::array();
  for (const RecordedStep& step : recording.steps()) {
    Json elements = Json::array();
    for (const ElementSketch& sketch : step.elements) {
      elements.push_back({sketch.role, sketch.name, sketch.index, sketch.count, sketch.choices});
    }
    steps.push_back({{"intent", step.intent},
                     {"url", step.url},
                     {"action", absl::Base64Escape(step.action.SerializeAsString())},
                     {"elements", elements}});
  }
  return DumpJson(steps);
}

// The text was sealed, so it is what Encode() made.
std::vector<RecordedStep> Decode(const std::string& text) {
  std::vector<RecordedStep> steps;
  for (const Json& stored : Json::parse(text)) {
    RecordedStep step{StringAt(stored, "intent"), StringAt(stored, "url")};
    std::string action;
    if (!absl::Base64Unescape(StringAt(stored, "action"), &action) || !step.action.ParseFromString(action)) break;
    for (const Json& sketch : At(stored, "elements")) {
      step.elements.push_back({sketch.at(0), sketch.at(1), sketch.at(2), sketch.at(3), sketch.at(4)});
    }
    steps.push_back(std::move(step));
  }
  return steps;
}

void Report(const RunSpec& spec, const absl::Status& status) {
  if (status.ok()) return;
  Log(spdlog::level::warn, "replay.store_failed", {{"agent", spec.caller.agent}, {"error", status.message()}});
}

}  // namespace

std::string Replays::NameOf(const RunSpec& spec) const {
  const v1::ExecuteRequest& request = spec.request;
  return vault_.sealer().Digest(DumpJson({spec.caller.agent, request.user(), request.browser(), request.start_url(),
                                          spec.secrets.Redact(request.task())}));
}

asio::awaitable<std::optional<Recording>> Replays::Find(Call call, const RunSpec& spec) {
  const auto stored = co_await vault_.Get(call.Within(kStoreLimit), Drawer::kReplays, OwnerOf(spec), NameOf(spec));
  Report(spec, stored.status());
  const std::optional<std::string> text = stored.value_or(std::nullopt);
  if (!text) co_return std::nullopt;
  co_return Recording(spec.secrets.Redact(spec.request.task()), Decode(*text));
}

// These two have calls of their own, because the run's may be over.
Job Replays::Remember(const RunSpec& spec, Recording recording) {
  Report(spec, co_await vault_.Put(Call(loop_, kStoreLimit), Drawer::kReplays, OwnerOf(spec), NameOf(spec),
                                   Encode(recording)));
}

Job Replays::Forget(const RunSpec& spec) {
  Report(spec,
         (co_await vault_.Delete(Call(loop_, kStoreLimit), Drawer::kReplays, OwnerOf(spec), NameOf(spec))).status());
}

}  // namespace browserd
