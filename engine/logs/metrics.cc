#include "engine/logs/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "policy/error.h"

namespace browserd {

namespace {

using Counters = prometheus::Family<prometheus::Counter>;
using Histograms = prometheus::Family<prometheus::Histogram>;

Counters& AddCounters(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return prometheus::BuildCounter().Name("browserd_" + name + "_total").Help(help).Register(registry);
}

Histograms& AddHistograms(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return prometheus::BuildHistogram().Name("browserd_" + name + "_duration_seconds").Help(help).Register(registry);
}

prometheus::Gauge& AddGauge(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name("browserd_" + name).Help(help).Register(registry).Add({});
}

void Observe(Histograms& family, const prometheus::Labels& labels, Duration took) {
  static const prometheus::Histogram::BucketBoundaries kBuckets = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                                                   0.5,   1,      2.5,   5,    10,    30,   60,  300};
  family.Add(labels, kBuckets).Observe(std::chrono::duration<double>(took).count());
}

}  // namespace

struct Metrics::Series {
  prometheus::Registry totals;
  prometheus::Registry by_agent;

  Histograms& rpc_time = AddHistograms(totals, "rpc", "How long RPCs took.");
  Counters& rpc_errors = AddCounters(totals, "rpc_errors", "RPCs that failed.");
  Histograms& command_time = AddHistograms(totals, "command", "How long commands, reads and runs took.");
  Counters& command_errors = AddCounters(totals, "command_errors", "Commands, reads and runs that failed.");
  Counters& refusals = AddCounters(totals, "refusals", "Calls refused for their key or a limit.");
  Counters& blocked = AddCounters(totals, "blocked", "Pages and requests that were not let through.");
  Counters& closed = AddCounters(totals, "sessions_closed", "Sessions that have ended.");
  prometheus::Counter& crashes = AddCounters(totals, "crashes", "Sessions that a crash ended.").Add({});
  Counters& tokens = AddCounters(totals, "model_tokens", "Tokens sent to and received from models.");
  Counters& usd = AddCounters(totals, "model_usd", "What models cost.");
  prometheus::Counter& forwarded =
      AddCounters(totals, "forwarded", "Calls and commands passed to another replica.").Add({});
  prometheus::Counter& rows_lost = AddCounters(totals, "log_rows_lost", "Log rows that the store did not get.").Add({});
  prometheus::Gauge& open = AddGauge(totals, "sessions_open", "Sessions open, reads included.");
  prometheus::Gauge& capacity = AddGauge(totals, "sessions_capacity", "Sessions that can be open at once.");
  prometheus::Gauge& queued = AddGauge(totals, "sessions_queued", "Calls that wait for a session.");
  prometheus::Gauge& load = AddGauge(totals, "session_load", "Open sessions as a share of the capacity.");
  prometheus::Gauge& ready = AddGauge(totals, "sessions_ready", "Empty sessions kept ready.");
  prometheus::Gauge& processes = AddGauge(totals, "chromium_processes", "Chromium processes that take new sessions.");

  Counters& agent_commands = AddCounters(by_agent, "agent_commands", "Commands, reads and runs.");
  Counters& agent_refusals = AddCounters(by_agent, "agent_refusals", "Calls refused for their key or a limit.");
  Counters& agent_tokens = AddCounters(by_agent, "agent_model_tokens", "Tokens sent to and received from models.");
  Counters& agent_usd = AddCounters(by_agent, "agent_model_usd", "What models cost.");
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {}
Metrics::~Metrics() = default;

void Metrics::CountRpc(const std::string& agent, const std::string& method, Duration took, const std::string& code) {
  Observe(series_->rpc_time, {{"method", method}}, took);
  if (code.empty()) return;
  series_->rpc_errors.Add({{"method", method}, {"code", code}}).Increment();
  // A read's other refusals are counted with the commands.
  if (method != "Browser/Read" || code == code::kUnknownCaller.name || code == code::kForbidden.name ||
      code == code::kRateLimited.name)
    CountRefusal(agent, code);
}

void Metrics::CountCommand(const std::string& agent, const std::string& command, Duration took,
                           const std::string& code) {
  Observe(series_->command_time, {{"command", command}}, took);
  series_->agent_commands.Add({{"agent", agent}}).Increment();
  if (code.empty()) return;
  series_->command_errors.Add({{"command", command}, {"code", code}}).Increment();
  CountRefusal(agent, code);
}

void Metrics::CountRefusal(const std::string& agent, const std::string& code) {
  static constexpr ErrorCode kRefusals[] = {code::kUnknownCaller, code::kForbidden, code::kRateLimited,
                                            code::kSessionCap,    code::kSpendCap,  code::kTooManyRuns};
  if (!std::ranges::contains(kRefusals, code, &ErrorCode::name)) return;
  series_->refusals.Add({{"code", code}}).Increment();
  if (!agent.empty()) series_->agent_refusals.Add({{"agent", agent}, {"code", code}}).Increment();
}

void Metrics::CountBlocked(const std::string& code) { series_->blocked.Add({{"code", code}}).Increment(); }

void Metrics::CountClosed(const std::string& cause) {
  series_->closed.Add({{"cause", cause}}).Increment();
  if (cause == "crash") series_->crashes.Increment();
}

void Metrics::CountModelUse(const std::string& agent, const std::string& model, int64_t input_tokens,
                            int64_t output_tokens, double usd) {
  for (const auto& [direction, count] : {std::pair("input", input_tokens), std::pair("output", output_tokens)}) {
    series_->tokens.Add({{"model", model}, {"direction", direction}}).Increment(static_cast<double>(count));
    series_->agent_tokens.Add({{"agent", agent}, {"direction", direction}}).Increment(static_cast<double>(count));
  }
  series_->usd.Add({{"model", model}}).Increment(usd);
  series_->agent_usd.Add({{"agent", agent}}).Increment(usd);
}

void Metrics::CountForwarded() { series_->forwarded.Increment(); }

void Metrics::CountRowsLost(size_t count) { series_->rows_lost.Increment(static_cast<double>(count)); }

void Metrics::SetLoad(const Load& load) {
  series_->open.Set(load.open);
  series_->capacity.Set(load.capacity);
  series_->queued.Set(load.queued);
  series_->load.Set(static_cast<double>(load.open) / load.capacity);
  series_->ready.Set(load.ready);
  series_->processes.Set(load.processes);
}

std::string Metrics::Text(bool by_agent) const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(series_->totals.Collect()) +
         (by_agent ? serializer.Serialize(series_->by_agent.Collect()) : "");
}

}  // namespace browserd
