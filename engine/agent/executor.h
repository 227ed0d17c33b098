#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "engine/agent/request_record.h"
#include "engine/agent/run.h"

namespace browserd {

// Where a run can be watched: in a session of ours, or at a hosted service's link.
struct RunPlace {
  std::string session_id;
  std::string hosted_url;
};

// Starts runs, at most three at once for each owner in the whole fleet, and lets a repeated request join the run that
// it repeats.
class Executor {
 public:
  using StepSink = std::function<Task<>(const v1::Step&)>;
  using PlaceSink = std::function<Task<>(const RunPlace&)>;

  // Runs end when `life` does.
  Executor(Call life, Dispatcher& dispatcher, const AgentModels& models, Vault& vault, Leases& leases)
      : life_(std::move(life)),
        dispatcher_(dispatcher),
        models_(models),
        vault_(vault),
        leases_(leases),
        replays_(life_.loop(), vault) {}

  // Never fails. The run is cancelled when the last caller that waits for it has gone.
  Task<v1::ExecuteResponse> Execute(Call call, Caller caller, v1::ExecuteRequest request, StepSink send_step = nullptr,
                                    PlaceSink send_place = nullptr);

 private:
  struct Started {
    Call call;
    // Of the request, to notice an id that is used for another.
    std::string fingerprint;
    std::optional<RunPlace> place;
    std::vector<v1::Step> steps;
    std::optional<v1::ExecuteResponse> result;
    int waiting = 0;
    Signal<> changed;
  };
  using Key = std::pair<Owner, std::string>;

  absl::StatusOr<std::shared_ptr<Started>> StartOrJoin(Caller caller, v1::ExecuteRequest request);
  // Writes the log row of a run that never began.
  asio::awaitable<v1::ExecuteResponse> Refuse(const Caller& caller, const v1::ExecuteRequest& request,
                                              absl::Status why);
  // `hosted` is set for a task that Browser-Use carries out.
  Job Drive(std::shared_ptr<Started> started, RunSpec spec, std::optional<SessionSpec> hosted);
  Task<v1::ExecuteResponse> RunOnce(Started& started, const RunSpec& spec, const std::optional<SessionSpec>& hosted);

  Call life_;
  Dispatcher& dispatcher_;
  const AgentModels& models_;
  Vault& vault_;
  Leases& leases_;
  Replays replays_;
  std::map<Owner, int> running_;
  // Those that are going. The store has the finished ones.
  std::map<Key, std::shared_ptr<Started>> by_request_id_;
};

}  // namespace browserd
