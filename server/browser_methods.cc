// The Browser service.

#include "browserd/v1/browser.pb.h"
#include "engine/agent/run_result.h"
#include "policy/limits.h"
#include "server/command_router.h"
#include "server/fleet.h"
#include "server/live_links.h"

namespace browserd {

namespace {

// Also puts a token's user in a request that names none.
absl::StatusOr<Owner> Admit(const Rpc& rpc, auto& request) {
  RETURN_IF_ERROR(rpc.Count());
  ASSIGN_OR_RETURN(Owner owner, rpc.caller.OwnerOf(request.user()));
  request.set_user(owner.user);
  return owner;
}

Task<> Read(Rpc& rpc) {
  v1::ReadRequest request;
  CO_RETURN_IF_ERROR(co_await ReadRequest(rpc, request));
  CO_ASSIGN_OR_RETURN(const Owner owner, Admit(rpc, request));
  CO_ASSIGN_OR_RETURN(const std::string address, co_await rpc.fleet.PlaceForNewWork(rpc, owner));
  if (!address.empty()) {
    // A read changes nothing, so it can still be done here.
    const absl::Status relayed = co_await rpc.fleet.Relay(rpc, address, &request);
    if (!Is(relayed, code::kUnreachable)) co_return relayed;
  }
  CO_ASSIGN_OR_RETURN(const v1::ReadResponse response,
                      co_await rpc.engine.dispatcher().Read(rpc.call, rpc.caller, std::move(request)));
  co_return co_await rpc.stream.Write(response);
}

Task<> SendStep(Rpc& rpc, v1::Step step) {
  v1::ExecuteEvent event;
  *event.mutable_step() = std::move(step);
  co_return co_await rpc.stream.Write(event);
}

Task<> SendLiveUrl(Rpc& rpc, RunPlace place) {
  std::optional<std::string> url = LiveUrlOf(rpc, place);
  if (!url) co_return absl::OkStatus();
  v1::ExecuteEvent event;
  event.set_live_url(*std::move(url));
  co_return co_await rpc.stream.Write(event);
}

Task<Fleet::Place> PlaceOfRun(Rpc& rpc, v1::ExecuteRequest& request) {
  CO_ASSIGN_OR_RETURN(const Owner owner, Admit(rpc, request));
  CO_RETURN_IF_ERROR(CheckSize(request.session_key(), kMaxLabelBytes, "sessionKey"));
  if (!request.session_key().empty()) co_return co_await rpc.fleet.PlaceOf(rpc, owner, request.session_key());
  CO_ASSIGN_OR_RETURN(std::string address, co_await rpc.fleet.PlaceForNewWork(rpc, owner));
  co_return Fleet::Place{std::move(address)};
}

// Nothing if another replica has answered.
Task<std::optional<v1::ExecuteResponse>> Run(Rpc& rpc, v1::ExecuteRequest request) {
  CO_ASSIGN_OR_RETURN(const Fleet::Place place, co_await PlaceOfRun(rpc, request));
  if (!place.address.empty()) {
    const absl::Status relayed = co_await rpc.fleet.Relay(rpc, place.address, &request);
    if (relayed.ok()) co_return std::nullopt;
    co_return co_await rpc.fleet.Explain(rpc.call, place.address, relayed);
  }
  Executor::StepSink send_step;
  Executor::PlaceSink send_place;
  if (rpc.method.server_streaming()) {
    send_step = [&rpc](const v1::Step& step) { return SendStep(rpc, step); };
    send_place = [&rpc](const RunPlace& where) { return SendLiveUrl(rpc, where); };
  }
  const Owner owner{rpc.caller.agent, request.user()};
  CO_ASSIGN_OR_RETURN(
      v1::ExecuteResponse response,
      co_await rpc.engine.executor().Execute(rpc.call, rpc.caller, std::move(request), send_step, send_place));
  // Any run that got further has counted itself.
  if (response.code() == code::kTooManyRuns.name)
    rpc.engine.metrics().CountCommand(owner.agent, "execute", {}, response.code());
  SetLiveUrl(rpc, owner, response);
  co_return response;
}

Task<> Execute(Rpc& rpc) {
  v1::ExecuteRequest request;
  CO_RETURN_IF_ERROR(co_await ReadRequest(rpc, request));
  std::optional<v1::ExecuteResponse> result;
  if (auto run = co_await Run(rpc, std::move(request)); run.ok()) {
    result = *std::move(run);
  } else {
    result = RefusedRun(run.status());
    rpc.engine.metrics().CountCommand(rpc.caller.agent, "execute", {}, CodeOf(run.status()));
  }
  if (!result) co_return absl::OkStatus();
  if (!rpc.method.server_streaming()) co_return co_await rpc.stream.Write(*result);
  v1::ExecuteEvent last;
  *last.mutable_result() = *std::move(result);
  co_return co_await rpc.stream.Write(last);
}

}  // namespace

void AddBrowserMethods(Methods& methods) {
  constexpr Access kUsers{.keys = true, .tokens = true, .counts_itself = true};
  methods.AddStream("Browser/Read", kUsers, Read);
  methods.AddStream("Browser/Execute", kUsers, Execute);
  methods.AddStream("Browser/StreamExecute", kUsers, Execute);
  methods.AddStream("Browser/Command", kUsers, RouteCommands);
}

}  // namespace browserd
