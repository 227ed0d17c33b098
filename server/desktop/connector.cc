#include "server/desktop/connector.h"

#include <absl/random/random.h>
#include <absl/strings/str_cat.h>

#include "policy/redaction.h"
#include "policy/text.h"

namespace browserd {

namespace {

constexpr Duration kStartLimit = 60s;
constexpr Duration kFirstPause = 250ms;
constexpr Duration kLongestPause = 15s;
// A connection that lasted this long starts the pauses afresh.
constexpr Duration kSteadyAfter = 10s;

// OK if another try may work.
absl::Status ReasonToStop(const absl::Status& ending) {
  if (ReasonOf(ending) == "replaced") return ending;
  if (absl::IsUnauthenticated(ending) || absl::IsPermissionDenied(ending)) {
    return WithMessage(ending, absl::StrCat("the server refused the token (", ending.message(),
                                            "); put a new desktop token in BROWSERD_API_KEY"));
  }
  return absl::IsUnimplemented(ending) || absl::IsInvalidArgument(ending) ? ending : absl::OkStatus();
}

}  // namespace

Connector::Connector(Loop& loop, RpcClient client, Report report)
    : client_(std::move(client)), report_(std::move(report)), chrome_(loop, *this) {}

Task<> Connector::Run(Call call, ChromeOptions options, v1::DesktopOffer offer) {
  absl::Status ending = co_await chrome_.Open(call.Within(kStartLimit), options);
  if (ending.ok()) {
    call.loop().Spawn(WatchChrome(call));
    ending = co_await Guard(StayConnected(call, offer));
    call.Cancel(ending);
  }
  co_await chrome_.Close();
  co_return ending;
}

Job Connector::WatchChrome(Call call) { call.Cancel(co_await chrome_.Watch(call)); }

Task<> Connector::StayConnected(const Call& call, const v1::DesktopOffer& offer) {
  absl::BitGen random;
  bool said_offline = false;
  for (Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const Instant began = call.now();
    welcomed_ = false;
    const absl::Status ending = co_await Connect(call.Branch(), offer);
    CO_RETURN_IF_ERROR(call.Check());
    CO_RETURN_IF_ERROR(ReasonToStop(ending));
    if (welcomed_ && call.now() - began >= kSteadyAfter) pause = kFirstPause;
    if (!std::exchange(said_offline, true) || welcomed_) {
      report_("offline", {{"message", absl::StrCat("offline, and trying again: ", Shorten(ending.message(), 300))}});
    }
    // Spread out, so that a server's desktops do not all come back at once.
    CO_RETURN_IF_ERROR(co_await call.Sleep(Duration(absl::Uniform(random, pause.count() / 2, pause.count()))));
  }
}

Task<> Connector::Connect(const Call& call, const v1::DesktopOffer& offer) {
  const std::unique_ptr<ClientStream> stream = client_.Open(call, "Desktop/Connect");
  DesktopLink link(call, *stream);
  link_ = &link;
  const Subscription pacing = link.on_progress().Subscribe([&] { chrome_.Pause(link.backed_up()); });
  v1::DesktopMessage first;
  *first.mutable_offer() = offer;
  link.Send(std::move(first));
  const absl::Status ending = co_await link.Run([this](v1::DesktopMessage& message) {
    OnMessage(message);
    return absl::OkStatus();
  });
  link_ = nullptr;
  chrome_.Pause(false);
  chrome_.relay().EndAll();
  co_return ending;
}

void Connector::OnMessage(v1::DesktopMessage& message) {
  Relay& relay = chrome_.relay();
  if (message.has_cdp()) relay.FromServer(message.channel(), std::move(*message.mutable_cdp()));
  if (message.has_open()) relay.Open(message.channel(), message.open().own_jar());
  if (message.has_close()) relay.Close(message.channel());
  if (message.has_welcome() && !std::exchange(welcomed_, true)) {
    const v1::DesktopWelcome& welcome = message.welcome();
    report_("online",
            {{"agent", welcome.agent()},
             {"user", welcome.user()},
             {"message", absl::StrCat("online: the agent ", Quote(welcome.agent()), " can open pages here for ",
                                      Quote(welcome.user()), ". Ctrl-C ends that.")}});
  }
}

void Connector::Send(int channel, v1::DesktopMessage message) {
  if (link_ == nullptr) return;
  message.set_channel(channel);
  link_->Send(std::move(message));
  chrome_.Pause(link_->backed_up());
}

void Connector::ToServer(int channel, std::string cdp) {
  v1::DesktopMessage message;
  message.set_cdp(std::move(cdp));
  Send(channel, std::move(message));
}

void Connector::LoadFailed(int channel, const HostPort& server, const absl::Status& why) {
  const bool refused = Is(why, code::kBlockedPrivateHost);
  v1::DesktopMessage message;
  message.mutable_failure()->set_server(server.ToString());
  if (!why.ok()) message.mutable_failure()->set_cause(refused ? CodeOf(why) : ReasonOf(why));
  Send(channel, std::move(message));
  if (!refused) return;
  report_("refused",
          {{"host", server.host},
           {"message", absl::StrCat("refused ", Shorten(server.ToString(), 300), ", which is a private host")}});
}

void Connector::Opened(const std::string& url) {
  const std::string shown = Shorten(RedactText(Shorten(url, 4000)), 300);
  report_("opened", {{"url", shown}, {"message", absl::StrCat("opened ", shown)}});
}

void Connector::Ended(int channel) {
  v1::DesktopMessage message;
  message.set_close(true);
  Send(channel, std::move(message));
}

}  // namespace browserd
