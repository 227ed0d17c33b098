#include "engine/browser/request_guard.h"

#include "engine/page/workers.h"
#include "policy/url.h"

namespace browserd {

Subscription RequestGuard::WatchWorkers(cdp::Connection& connection, Context& context) {
  return context.browser().events().Subscribe(
      [this, &connection, &context](std::string_view method, const Json& params) {
        const Json& target = At(params, "targetInfo");
        if (method == "Target.attachedToTarget" && StringAt(target, "type") != "page" && context.Holds(target)) {
          const std::string& session = StringAt(params, "sessionId");
          Adopt(connection, session);
          StartWorker(*workers_[session].channel, context.setup());
        } else if (method == "Target.detachedFromTarget") {
          workers_.erase(StringAt(params, "sessionId"));
        }
      });
}

void RequestGuard::Adopt(cdp::Connection& connection, const std::string& session) {
  const std::shared_ptr<cdp::Channel> channel = connection.Attach(session);
  workers_[session] = {channel,
                       channel->events().Subscribe([this, channel](std::string_view method, const Json& params) {
                         if (method == "Fetch.requestPaused") Pass(channel, params, Json::object());
                       })};
  channel->Start("Fetch.enable");
}

void RequestGuard::Pass(std::shared_ptr<cdp::Channel> channel, const Json& paused, Json changes) {
  changes["requestId"] = At(paused, "requestId");
  loop_.Spawn(Decide(shared_from_this(), std::move(channel), StringAt(paused, "request", "url"), std::move(changes)));
}

Job RequestGuard::Decide(std::shared_ptr<RequestGuard> self, std::shared_ptr<cdp::Channel> channel, std::string url,
                         Json answer) {
  if ((co_await self->Check(url)).ok()) {
    channel->Start("Fetch.continueRequest", std::move(answer));
  } else {
    channel->Start("Fetch.failRequest", {{"requestId", At(answer, "requestId")}, {"errorReason", "BlockedByClient"}});
  }
}

Task<> RequestGuard::Check(const std::string& url) {
  constexpr size_t kMaxRemembered = 1000;
  const std::shared_ptr<const EgressRules> rules = route_->rules();
  if (!rules) co_return Error(code::kSessionLost, "the session is closed");
  if (url.starts_with("blob:") || url.starts_with("data:")) co_return absl::OkStatus();
  CO_ASSIGN_OR_RETURN(const Url origin, ParsePageUrl(OriginOf(url)));
  const HostPort& server = origin.server;
  absl::Status verdict = rules->CheckHost(server.host);
  if (verdict.ok() && checks_addresses_ && !passed_.contains(server.ToString())) {
    verdict = co_await proxy_.CheckAddresses(server, rules);
    // A name that the operator has allowed may be known only where the browser is.
    if (ReasonOf(verdict) == "dns" && rules->private_hosts.names.Contains(server.host)) verdict = absl::OkStatus();
    if (passed_.size() == kMaxRemembered) passed_.clear();
    if (verdict.ok()) passed_.insert(server.ToString());
  }
  route_->Record(server, verdict);
  co_return verdict;
}

}  // namespace browserd
