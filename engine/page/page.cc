#include "engine/page/page.h"

#include "engine/page/js/command_script.h"
#include "engine/page/js/main_world_script.h"
#include "engine/page/js/read_script.h"
#include "engine/page/workers.h"
#include "policy/url.h"

namespace browserd {
namespace {

constexpr Duration kMaxIdleWait = 15s;

// The rest belongs to a whole tab, and a frame's session refuses it.
bool AppliesToFrames(std::string_view method) { return method != "Emulation.setDeviceMetricsOverride"; }

constexpr Duration kPingInterval = 400ms;
constexpr Duration kFrozenAfter = 10s;

// Time in which the browser itself does not answer is not held against the page: another one may be stalling it.
Task<bool> IsAnswered(const Call& watch, const cdp::Reply& ping, cdp::Channel& browser) {
  // Just before the deadline, so that the caller hears the cause and not only that time ran out.
  const Instant last = watch.deadline() - 20ms;
  for (Duration silence{}; silence < kFrozenAfter && watch.now() < last; silence += kPingInterval) {
    CO_RETURN_IF_ERROR(co_await watch.UntilOr(std::min(watch.now() + kPingInterval, last), ping.on_arrival(),
                                              [&] { return ping.arrived(); }));
    if (ping.arrived()) break;
    const cdp::Reply echo = browser.Start("Browser.getVersion");
    CO_RETURN_IF_ERROR(co_await watch.UntilOr(last, echo.on_arrival(), [&] { return echo.arrived(); }));
  }
  co_return ping.arrived();
}

Job Watch(Call watch, Call watched, std::shared_ptr<Page> page) {
  while ((co_await watch.Sleep(kPingInterval)).ok()) {
    // Chromium holds messages back while a document is on its way, so silence then says nothing.
    if (page->navigation().pending()) continue;
    const Instant sent = watch.now();
    const int document = page->navigation().document();
    const cdp::Reply ping = page->channel().Start("Runtime.evaluate", {{"expression", "0"}});
    const absl::StatusOr<bool> answered = co_await IsAnswered(watch, ping, page->browser());
    const bool navigated = page->navigation().pending() || page->navigation().document() != document;
    if (answered.ok() && !*answered && !navigated && watch.now() - sent >= kPingInterval) {
      watched.Cancel(Error(code::kTimeout, "the page is frozen: a script on it does not stop", "page_frozen"));
    }
  }
}

}  // namespace

Page::Page(std::shared_ptr<PageEnvironment> environment, const Json& attachment)
    : environment_(std::move(environment)),
      id_(StringAt(attachment, "targetInfo", "targetId")),
      frames_(id_, environment_->connection->Attach(StringAt(attachment, "sessionId")),
              environment_->purpose == Purpose::kRead ? ReadScript() : CommandScript()),
      navigation_(environment_->loop, id_),
      traffic_(environment_->loop, id_) {
  Adopt(frames_.main()->channel(), true);
  channel().Start("Runtime.runIfWaitingForDebugger");
}

void Page::Adopt(const std::shared_ptr<cdp::Channel>& channel, bool is_main) {
  targets_[channel->id()] = {channel,
                             {channel->events().Subscribe([this, channel](std::string_view method, const Json& params) {
                                OnEvent(channel, method, params);
                              }),
                              channel->on_end().Subscribe([this] { changed_.Emit(); })}};
  channel->Start("Page.enable");
  if (is_main && environment_->purpose == Purpose::kCommands) CatchUp(channel);
  channel->Start("Page.addScriptToEvaluateOnNewDocument", {{"source", MainWorldScript()}});
  if (environment_->purpose == Purpose::kRead) {
    channel->Start("Network.enable", {{"maxTotalBufferSize", 0}, {"maxResourceBufferSize", 0}, {"maxPostDataSize", 0}});
  } else {
    channel->Start(
        "Network.enable",
        {{"maxTotalBufferSize", 50'000'000}, {"maxResourceBufferSize", 20'000'000}, {"maxPostDataSize", 65536}});
    channel->Start("Runtime.enable");
    // No chooser can open in a headless browser, and `upload` answers for one.
    channel->Start("Page.setInterceptFileChooserDialog", {{"enabled", true}});
    channel->Start("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
    channel->Start("Target.setAutoAttach", AutoAttachToChildren());
  }
  for (const auto& [method, params] : environment_->setup) {
    if (is_main || AppliesToFrames(method)) channel->Start(method, params);
  }
}

// A new tab's first document can arrive before its renderer has been told to report anything.
void Page::CatchUp(const std::shared_ptr<cdp::Channel>& channel) {
  const cdp::Reply tree = channel->Start("Page.getFrameTree");
  catching_up_ = {tree, tree.on_arrival().Subscribe([this, channel] {
                    const Json event = Pick(At(catching_up_.first.Peek(), "frameTree"), {"frame"});
                    if (navigation_.document() == 0 && IsWebUrl(StringAt(event, "frame", "url")))
                      OnEvent(channel, "Page.frameNavigated", event);
                  })};
  // Turning these on repeats the ones that have happened.
  for (const bool enabled : {true, false}) channel->Start("Page.setLifecycleEventsEnabled", {{"enabled", enabled}});
}

cdp::Reply Page::Apply(const std::string& method, const Json& params) {
  for (const auto& [session, target] : targets_) {
    if (target.channel.get() != &channel() && AppliesToFrames(method)) target.channel->Start(method, params);
  }
  return channel().Start(method, params);
}

void Page::OnEvent(const std::shared_ptr<cdp::Channel>& channel, std::string_view method, const Json& params) {
  std::shared_ptr<cdp::Channel> child;
  if (method == "Target.attachedToTarget" && StringAt(params, "targetInfo", "type") == "worker") {
    StartWorker(*environment_->connection->Attach(StringAt(params, "sessionId")), environment_->setup);
  } else if (method == "Target.attachedToTarget") {
    child = environment_->connection->Attach(StringAt(params, "sessionId"));
    frames_.Place(StringAt(params, "targetInfo", "targetId"), StringAt(params, "targetInfo", "parentFrameId"), child);
    Adopt(child, false);
  } else if (method == "Target.detachedFromTarget") {
    targets_.erase(StringAt(params, "sessionId"));
  }
  frames_.OnEvent(channel, method, params);
  if (channel.get() == &this->channel()) navigation_.OnEvent(method, params);
  traffic_.OnEvent(method, params);
  changed_.Emit();
  environment_->events.Emit({*this, channel, method, params});
  // Last, so that what listeners ask of a new frame comes before its first script.
  if (child) child->Start("Runtime.runIfWaitingForDebugger");
}

Task<bool> Page::Until(const Call& call, absl::FunctionRef<bool()> done, Instant limit) {
  CO_ASSIGN_OR_RETURN(const bool met,
                      co_await call.UntilOr(limit, changed_, [&] { return !channel().ended().ok() || done(); }));
  CO_RETURN_IF_ERROR(channel().ended());
  co_return met;
}

Task<> Page::AwaitArrival(const Call& call) {
  while (navigation_.pending()) {
    const Instant expected = navigation_.expected_until();
    CO_RETURN_IF_ERROR(co_await Until(
        call, [&] { return !navigation_.pending() || navigation_.expected_until() != expected; },
        expected > call.now() ? expected : Instant::max()));
  }
  co_return absl::OkStatus();
}

Task<> Page::AwaitNetworkIdle(const Call& call) {
  const Instant latest = call.now() + kMaxIdleWait;
  for (Instant idle; call.now() < (idle = std::min(traffic_.idle_at(), latest));) {
    CO_RETURN_IF_ERROR(co_await Until(call, [&] { return traffic_.idle_at() < idle; }, idle));
  }
  co_return absl::OkStatus();
}

Json AutoAttachTo(std::string_view type) {
  return {{"autoAttach", true},
          {"waitForDebuggerOnStart", true},
          {"flatten", true},
          {"filter", Json::array({{{"type", type}}})}};
}

Subscription WatchForFreeze(const Call& call, std::shared_ptr<Page> page) {
  const Call watch = call.Branch();
  call.loop().Spawn(Watch(watch, call, std::move(page)));
  return {nullptr, [watch](void*) { watch.Cancel(absl::CancelledError()); }};
}

}  // namespace browserd
