#include "engine/relay/personal_chrome.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "engine/browser/cdp_endpoint.h"
#include "engine/browser/flags.h"
#include "engine/browser/machine.h"
#include "engine/cdp/pipe_transport.h"

namespace browserd {

namespace {

constexpr Duration kClosingLimit = 5s;

absl::StatusOr<std::string> FindChrome(const ChromeOptions& options) {
  if (!options.program.empty() || options.headless) return FindChromium(options.program);
  for (const char* name : {"google-chrome", "chromium", "chromium-browser"}) {
    if (absl::StatusOr<std::string> program = FindChromium(name); program.ok()) return program;
  }
  return Error(code::kNoChromium,
               "no Chrome with a window is on PATH: install one, name it with --chromium, or use --attach");
}

}  // namespace

Task<> PersonalChrome::Open(const Call& call, const ChromeOptions& options) {
  const bool attaches = !options.attach.empty();
  // No password: the person's own tabs use the proxy too, and it leads nowhere that a local program cannot go without
  // it.
  route_ = attaches ? std::make_shared<Route>("") : proxy_.NewRoute("");
  route_->SetRules({.private_hosts = options.private_hosts});
  CO_RETURN_IF_ERROR(attaches ? co_await Attach(call, options) : Launch(options));
  wire_ = std::make_unique<Wire>(transport_);
  if (attaches) guard_ = std::make_unique<TabGuard>(loop_, *wire_, proxy_, route_);
  relay_ = std::make_unique<Relay>(*wire_, *route_, guard_.get(), listener_);
  loop_.Spawn(Listen());
  const absl::Status answered = co_await Ping(call);
  if (answered.ok() || attaches || absl::IsCancelled(answered)) co_return answered;
  const absl::Status failure = co_await output_->ExplainFailedStart(loop_, answered);
  if (options.headless || !absl::StrContainsIgnoreCase(failure.message(), "display")) co_return failure;
  co_return WithMessage(failure, "Chrome found no screen to show its window on; set DISPLAY, or use --headless");
}

absl::Status PersonalChrome::Launch(const ChromeOptions& options) {
  ASSIGN_OR_RETURN(const std::string program, FindChrome(options));
  ASSIGN_OR_RETURN(process_, Process::Start(program, DesktopFlags(options.headless, proxy_.port(), options.sandbox),
                                            options.profile));
  output_ = std::make_unique<ProcessOutput>(loop_, process_->output());
  transport_ = cdp::MakePipeTransport(loop_, process_->pipe());
  return absl::OkStatus();
}

Task<> PersonalChrome::Attach(const Call& call, const ChromeOptions& options) {
  CO_ASSIGN_OR_RETURN(const Url url, ParseUrl(options.attach));
  // It lists every tab, to any page that is let open it.
  proxy_.ProtectPort(url.server.port);
  HttpClient http(loop_);
  CO_ASSIGN_OR_RETURN(transport_, co_await ConnectCdp(call, http, {.url = options.attach}));
  co_return absl::OkStatus();
}

Job PersonalChrome::Listen() {
  const Call unlimited(loop_);
  absl::StatusOr<std::string> text;
  while ((text = co_await transport_->Receive()).ok()) {
    if (absl::StatusOr<Json> message = ParseJson(*std::move(text)); message.ok())
      relay_->FromBrowser(*std::move(message));
    if (paused_) std::ignore = co_await unlimited.Until(changed_, [this] { return !paused_; });
  }
  gone_ = true;
  changed_.Emit();
}

void PersonalChrome::Pause(bool paused) {
  if (std::exchange(paused_, paused) != paused) changed_.Emit();
}

Task<> PersonalChrome::Ping(const Call& call) {
  const auto answered = std::make_shared<bool>(false);
  wire_->Send("", "Browser.getVersion", Json::object(), [this, answered](const Json&) {
    *answered = true;
    changed_.Emit();
  });
  CO_RETURN_IF_ERROR(co_await call.Until(changed_, [&] { return *answered || gone_; }));
  co_return gone_ ? Error(code::kEngineUnavailable, "Chrome hung up") : absl::OkStatus();
}

Task<> PersonalChrome::Watch(const Call& call) {
  CO_RETURN_IF_ERROR(co_await call.Until(changed_, [this] { return gone_; }));
  co_return Error(code::kEngineUnavailable, "Chrome has closed, so the desktop is offline");
}

Job PersonalChrome::Close() {
  if (!transport_) co_return;
  const Call closing(loop_, kClosingLimit);
  Pause(false);
  relay_->EndAll();
  std::ignore = co_await Ping(closing);
  if (process_) {
    wire_->Send("", "Browser.close");
    std::ignore = co_await Watch(closing);
    // Chrome closes the pipe before it has saved everything.
    while (process_->running() && (co_await closing.Sleep(20ms)).ok()) continue;
  }
  transport_->Close();
  output_.reset();
  process_.reset();
}

}  // namespace browserd
