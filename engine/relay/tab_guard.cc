#include "engine/relay/tab_guard.h"

#include "engine/page/page.h"
#include "engine/page/workers.h"

namespace browserd {

void TabGuard::Watch(const std::string& tab, std::function<void(bool)> then) {
  wire_.Send("", "Target.attachToTarget", {{"targetId", tab}, {"flatten", true}},
             [this, tab, then = std::move(then)](const Json& answer) {
               const std::string& session = StringAt(answer, "result", "sessionId");
               if (!session.empty()) Intercept(session, tab);
               then(!session.empty());
             });
}

void TabGuard::Intercept(const std::string& session, std::string tab) {
  sessions_[session] = std::move(tab);
  wire_.Send(session, "Fetch.enable");
  wire_.Send(session, "Target.setAutoAttach", AutoAttachToChildren());
}

void TabGuard::Forget(const std::string& tab) {
  absl::erase_if(sessions_, [&](const auto& entry) { return entry.second == tab; });
}

bool TabGuard::OnEvent(const std::string& session, std::string_view method, const Json& params) {
  if (method == "Target.detachedFromTarget") sessions_.erase(StringAt(params, "sessionId"));
  const auto found = sessions_.find(session);
  if (found == sessions_.end()) return false;
  if (method == "Target.attachedToTarget") {
    Intercept(StringAt(params, "sessionId"), found->second);
    wire_.Send(StringAt(params, "sessionId"), "Runtime.runIfWaitingForDebugger");
  } else if (method == "Fetch.requestPaused") {
    loop_.Spawn(Decide(session, StringAt(params, "requestId"), StringAt(params, "request", "url")));
  }
  return true;
}

Job TabGuard::Decide(std::string session, std::string request, std::string url) {
  const absl::StatusOr<Url> origin = ParsePageUrl(OriginOf(url));
  absl::Status verdict = url.starts_with("blob:") || url.starts_with("data:") ? absl::OkStatus() : origin.status();
  if (origin.ok()) {
    ++deciding_;
    verdict = co_await Check(origin->server);
    --deciding_;
    route_->Record(origin->server, verdict);
  }
  if (verdict.ok()) {
    wire_.Send(session, "Fetch.continueRequest", {{"requestId", request}});
  } else {
    wire_.Send(session, "Fetch.failRequest", {{"requestId", request}, {"errorReason", "AccessDenied"}});
  }
}

Task<> TabGuard::Check(const HostPort& server) {
  constexpr int kMaxDeciding = 2000;
  const std::shared_ptr<const EgressRules> rules = route_->rules();
  if (!rules || deciding_ > kMaxDeciding) co_return Error(code::kEngineError, "too many requests at once", "network");
  CO_RETURN_IF_ERROR(rules->CheckHost(server.host));
  co_return co_await proxy_.CheckAddresses(server, rules);
}

}  // namespace browserd
