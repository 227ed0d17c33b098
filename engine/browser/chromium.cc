#include "engine/browser/chromium.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <csignal>

#include "engine/base/log.h"
#include "engine/browser/machine.h"
#include "engine/cdp/pipe_transport.h"
#include "engine/page/page.h"

namespace browserd {
namespace {

constexpr Duration kCheckInterval = 500ms;
constexpr Duration kAnswerLimit = 20s;
constexpr Duration kMaxAge = 30min;
constexpr int64_t kMaxBrowserBytes = 1024 * kMegabyte;

Job Reap(Loop& loop, std::unique_ptr<Process> process) {
  co_await loop.Offload([&] { process.reset(); });
}

}  // namespace

absl::StatusOr<std::shared_ptr<Chromium>> Chromium::Launch(Loop& loop, const std::string& program,
                                                           std::vector<std::string> flags, const HomeFiles& home,
                                                           int64_t max_page_bytes) {
  ASSIGN_OR_RETURN(std::unique_ptr<Process> process, Process::Start(program, std::move(flags), {}, home));
  auto chromium = std::make_shared<Chromium>(loop, std::move(process), max_page_bytes);
  loop.Spawn(Supervise(chromium->life_, chromium));
  return chromium;
}

Chromium::Chromium(Loop& loop, std::unique_ptr<Process> process, int64_t max_page_bytes)
    : life_(loop),
      launched_at_(loop.Now()),
      process_(std::move(process)),
      connection_(cdp::Connection::Open(loop, cdp::MakePipeTransport(loop, process_->pipe()))),
      output_(loop, process_->output()),
      max_page_bytes_(max_page_bytes) {
  connection_->browser()->Start("Target.setAutoAttach", AutoAttachTo("page"));
}

Chromium::~Chromium() {
  life_.Cancel(absl::CancelledError());
  Kill();
  life_.loop().Spawn(Reap(life_.loop(), std::move(process_)));
}

void Chromium::Kill() {
  process_->Kill();
  connection_->Close();
}

Task<> Chromium::AwaitStart(const Call& call) {
  if (!version_.empty()) co_return absl::OkStatus();
  const absl::StatusOr<Json> about = co_await connection_->browser()->Send(call, "Browser.getVersion");
  if (about.ok()) {
    version_ = StringAt(*about, "product");
    user_agent_ = StringAt(*about, "userAgent");
    co_return absl::OkStatus();
  }
  co_return co_await output_.ExplainFailedStart(life_.loop(), about.status());
}

bool Chromium::worn_out() const { return life_.now() > launched_at_ + kMaxAge || browser_bytes_ > kMaxBrowserBytes; }

Job Chromium::Supervise(Call life, std::weak_ptr<Chromium> weak) {
  while ((co_await life.Sleep(kCheckInterval)).ok()) {
    const auto browser = weak.lock()->connection_->browser();
    const auto listed = co_await browser->Send(life.Within(kAnswerLimit), "SystemInfo.getProcessInfo");
    const auto self = weak.lock();
    if (!self) co_return;
    if (!listed.ok()) {
      Log(spdlog::level::warn, "chromium.lost", {{"error", listed.status().message()}});
      self->Kill();
      co_return;
    }
    self->CheckMemory(At(*listed, "processInfo"));
  }
}

// V8's heap limit does not cover typed arrays or the DOM, so the whole process is measured.
void Chromium::CheckMemory(const Json& processes) {
  for (const Json& process : processes) {
    if (StringAt(process, "type") == "browser") browser_bytes_ = PrivateMemoryOf(IntAt(process, "id"));
  }
  std::map<pid_t, Deposit> earlier = std::exchange(deposits_, {});
  for (const Json& process : processes) {
    const pid_t pid = IntAt(process, "id");
    if (pid <= 0 || StringAt(process, "type") == "browser") continue;
    Deposit& deposit = deposits_[pid] = earlier[pid];
    const int64_t bytes = PrivateMemoryOf(pid) + deposit.Estimate(browser_bytes_, MemoryTouchedBy(pid));
    if (bytes > max_page_bytes_ && process_->Owns(pid)) {
      Log(spdlog::level::warn, "page.killed", {{"megabytes", bytes / kMegabyte}});
      kill(pid, SIGKILL);
    }
  }
  // No page could be blamed. Its sessions are a smaller loss than the whole server.
  static const int64_t kLastResortBytes = std::clamp(MemoryLimit() / 2, kMaxBrowserBytes, 3 * kMaxBrowserBytes);
  if (browser_bytes_ > std::max(kLastResortBytes, 2 * max_page_bytes_)) {
    Log(spdlog::level::warn, "chromium.killed", {{"megabytes", browser_bytes_ / kMegabyte}});
    Kill();
  }
}

}  // namespace browserd
