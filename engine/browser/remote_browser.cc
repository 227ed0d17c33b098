#include "engine/browser/remote_browser.h"

#include <absl/strings/str_cat.h>

#include "engine/page/page.h"
#include "policy/proto_json.h"

namespace browserd {
namespace {

constexpr Duration kPingInterval = 1s;
// Less than a page gets before it counts as frozen, so that a silent browser is not taken for one.
constexpr Duration kPingLimit = 8s;

Job Supervise(Call life, std::shared_ptr<cdp::Connection> connection) {
  while ((co_await life.Sleep(kPingInterval)).ok()) {
    const auto answer = co_await connection->browser()->Send(life.Within(kPingLimit), "Browser.getVersion");
    if (Is(answer.status(), code::kTimeout) || !connection->browser()->ended().ok()) break;
  }
  connection->Close();
}

// Other clients of the browser have targets too, which wait for us as they open.
void LetGoIfUnwanted(cdp::Connection& connection, const std::string& session) {
  if (connection.Find(session)) return;
  connection.Attach(session)->Start("Runtime.runIfWaitingForDebugger");
  connection.browser()->Start("Target.detachFromTarget", {{"sessionId", session}});
}

}  // namespace

Task<std::shared_ptr<RemoteBrowser>> RemoteBrowser::Open(const Call& call, Remote remote) {
  const auto self = std::make_shared<RemoteBrowser>(call.loop(), std::move(remote));
  cdp::Channel& browser = *self->connection_->browser();
  Json attach = AutoAttachTo("page");
  for (const char* type : {"service_worker", "shared_worker"}) attach["filter"].push_back({{"type", type}});
  const cdp::Reply about = browser.Start("Browser.getVersion");
  if (const auto attached = co_await browser.Send(call, "Target.setAutoAttach", std::move(attach)); !attached.ok()) {
    co_return ExplainRemote(attached.status(), self->remote_.engine);
  }
  const Json version = (co_await about.Get(call)).value_or(Json());
  self->version_ = StringAt(version, "product");
  self->user_agent_ = StringAt(version, "userAgent");
  co_return self;
}

RemoteBrowser::RemoteBrowser(Loop& loop, Remote remote)
    : remote_(std::move(remote)), life_(loop), connection_(cdp::Connection::Open(loop, remote_.transport)) {
  to_targets_ = connection_->browser()->events().Subscribe([this](std::string_view method, const Json& params) {
    if (method != "Target.attachedToTarget") return;
    // By then, every context has heard of it.
    life_.loop().Post(
        [connection = connection_, session = StringAt(params, "sessionId")] { LetGoIfUnwanted(*connection, session); });
  });
  loop.Spawn(Supervise(life_, connection_));
}

RemoteBrowser::~RemoteBrowser() {
  life_.Cancel(absl::CancelledError());
  connection_->Close();
}

absl::Status ExplainRemote(const absl::Status& failure, v1::Engine engine) {
  const std::string browser = absl::StrCat("the ", Spelling(engine), " browser");
  if (Is(failure, code::kTimeout)) return Error(code::kUnreachable, browser + " did not answer in time", "silent");
  if (ReasonOf(failure) == cdp::kCrashed) return Error(code::kUnreachable, browser + " hung up", "broken");
  if (ReasonOf(failure) == cdp::kRefused)
    return Error(code::kEngineUnavailable, absl::StrCat(browser, " refused: ", failure.message()));
  return failure;
}

}  // namespace browserd
