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
constexpr size_t kOutputKept = 4096;

Job Reap(Loop& loop, std::unique_ptr<Process> process) {
  co_await loop.Offload([&] { process.reset(); });
}

}  // namespace

absl::StatusOr<std::shared_ptr<Chromium>> Chromium::Launch(Loop& loop, const std::string& program,
                                                           std::vector<std::string> flags, int64_t max_page_bytes) {
  ASSIGN_OR_RETURN(std::unique_ptr<Process> process, Process::Start(program, std::move(flags)));
  auto chromium = std::make_shared<Chromium>(loop, std::move(process));
  loop.Spawn(Supervise(chromium->life_, chromium, max_page_bytes));
  return chromium;
}

Chromium::Chromium(Loop& loop, std::unique_ptr<Process> process)
    : life_(loop),
      launched_at_(loop.Now()),
      process_(std::move(process)),
      connection_(cdp::Connection::Open(loop, cdp::MakePipeTransport(loop, process_->pipe()))),
      output_(std::make_shared<Output>(asio::posix::stream_descriptor(loop.io(), process_->output()))) {
  loop.Spawn(Drain(output_));
  connection_->browser()->Start("Target.setAutoAttach", AutoAttachTo("page"));
}

Chromium::~Chromium() {
  life_.Cancel(absl::CancelledError());
  Kill();
  boost::system::error_code ignored;
  std::ignore = output_->stream.close(ignored);
  life_.loop().Spawn(Reap(life_.loop(), std::move(process_)));
}

void Chromium::Kill() {
  process_->Kill();
  connection_->Close();
}

// Chromium freezes if nobody reads its stderr.
Job Chromium::Drain(std::shared_ptr<Output> output) {
  std::array<char, kOutputKept> buffer{};
  while (true) {
    const auto [error, size] =
        co_await output->stream.async_read_some(asio::buffer(buffer), asio::as_tuple(asio::use_awaitable));
    if (error) co_return;
    output->tail.append(buffer.data(), size);
    if (output->tail.size() > kOutputKept) output->tail.erase(0, output->tail.size() - kOutputKept);
  }
}

Task<> Chromium::AwaitStart(const Call& call) {
  if (!version_.empty()) co_return absl::OkStatus();
  const absl::StatusOr<Json> about = co_await connection_->browser()->Send(call, "Browser.getVersion");
  if (about.ok()) {
    version_ = StringAt(*about, "product");
    user_agent_ = StringAt(*about, "userAgent");
    co_return absl::OkStatus();
  }
  // Its last words may still be in the pipe.
  std::ignore = co_await life_.Sleep(50ms);
  const std::string_view said = absl::StripAsciiWhitespace(output_->tail);
  const bool sandbox = absl::StrContainsIgnoreCase(said, "sandbox") || said.contains("namespace");
  co_return Error(code::kEngineUnavailable,
                  absl::StrCat(sandbox ? "Chromium's sandbox cannot start here. Allow unprivileged user namespaces, or "
                                         "turn it off with --no-sandbox. Chromium said: "
                                       : "Chromium did not start: ",
                               said.empty() ? about.status().message() : said.substr(0, 600)));
}

bool Chromium::worn_out() const { return life_.now() > launched_at_ + kMaxAge || browser_bytes_ > kMaxBrowserBytes; }

Job Chromium::Supervise(Call life, std::weak_ptr<Chromium> weak, int64_t max_page_bytes) {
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
    self->CheckMemory(At(*listed, "processInfo"), max_page_bytes);
  }
}

// V8's heap limit does not cover typed arrays or the DOM, so the whole process is measured.
void Chromium::CheckMemory(const Json& processes, int64_t max_page_bytes) {
  for (const Json& process : processes) {
    const pid_t pid = IntAt(process, "id");
    if (pid <= 0) continue;
    const int64_t bytes = PrivateMemoryOf(pid);
    if (StringAt(process, "type") == "browser") {
      browser_bytes_ = bytes;
    } else if (bytes > max_page_bytes && process_->Owns(pid)) {
      Log(spdlog::level::warn, "page.killed", {{"megabytes", bytes / kMegabyte}});
      kill(pid, SIGKILL);
    }
  }
}

}  // namespace browserd
