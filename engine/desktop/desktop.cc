#include "engine/desktop/desktop.h"

#include <absl/strings/str_cat.h>

#include <deque>

namespace browserd {

namespace {

// The desktop gives only the cause, so that no text of its own reaches a caller as ours.
absl::Status FailureOf(const HostPort& server, std::string_view cause) {
  if (cause.empty()) return absl::OkStatus();
  if (cause == code::kBlockedPrivateHost.name) {
    return Error(code::kBlockedPrivateHost, absl::StrCat(server.host,
                                                         " is a private host where the desktop is; its owner can allow "
                                                         "it with `browserd connect --allow-private-host ",
                                                         server.host, "`"));
  }
  if (cause == "dns")
    return Error(code::kEngineError, absl::StrCat("the desktop's DNS lookup of ", server.host, " failed"), "dns");
  return Error(code::kEngineError, absl::StrCat("the desktop could not connect to ", server.ToString()), "network");
}

size_t WeightOf(const std::string& message) { return sizeof(std::string) + message.size(); }

}  // namespace

class Desktop::Channel final : public cdp::Transport {
 public:
  Channel(std::shared_ptr<Desktop> desktop, int number)
      : desktop_(std::move(desktop)), number_(number), life_(desktop_->connection_.Branch()) {
    desktop_->channels_[number_] = this;
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() override { Close(); }

  Task<std::string> Receive() override {
    CO_RETURN_IF_ERROR(co_await life_.Until(arrived_, [this] { return !unread_.empty(); }));
    std::string message = std::move(unread_.front());
    unread_.pop_front();
    desktop_->unread_bytes_ -= WeightOf(message);
    co_return message;
  }

  void Send(std::string cdp) override {
    v1::DesktopMessage message;
    message.set_cdp(std::move(cdp));
    if (life_.Check().ok()) desktop_->Send(number_, std::move(message));
  }

  void Close() override {
    if (desktop_->channels_.erase(number_) == 0) return;
    for (const std::string& message : std::exchange(unread_, {})) desktop_->unread_bytes_ -= WeightOf(message);
    life_.Cancel(absl::UnavailableError("the desktop's window was closed"));
    v1::DesktopMessage message;
    message.set_close(true);
    desktop_->Send(number_, std::move(message));
  }

  void Deliver(std::string message) {
    desktop_->unread_bytes_ += WeightOf(message);
    unread_.push_back(std::move(message));
    if (desktop_->unread_bytes_ > cdp::kMaxMessageBytes) return Close();
    arrived_.Emit();
  }

  const std::shared_ptr<Route>& route() const { return route_; }

 private:
  std::shared_ptr<Desktop> desktop_;
  int number_;
  Call life_;
  std::shared_ptr<Route> route_ = std::make_shared<Route>("");
  std::deque<std::string> unread_;
  Signal<> arrived_;
};

Desktop::Desktop(Call connection, PrivateHosts private_hosts, Sender send)
    : connection_(std::move(connection)), private_hosts_(std::move(private_hosts)), send_(std::move(send)) {}

Remote Desktop::OpenChannel(bool own_jar) {
  const auto channel = std::make_shared<Channel>(shared_from_this(), ++last_channel_);
  v1::DesktopMessage message;
  message.mutable_open()->set_own_jar(own_jar);
  Send(last_channel_, std::move(message));
  return {.engine = v1::ENGINE_DESKTOP, .transport = channel, .own_context = own_jar, .route = channel->route()};
}

void Desktop::Send(int channel, v1::DesktopMessage message) const {
  message.set_channel(channel);
  if (connection_.Check().ok()) send_(std::move(message));
}

void Desktop::OnMessage(v1::DesktopMessage& message) {
  const auto found = channels_.find(message.channel());
  if (found == channels_.end()) return;
  Channel& channel = *found->second;
  if (message.has_cdp()) return channel.Deliver(std::move(*message.mutable_cdp()));
  if (message.has_close()) return channel.Close();
  if (const absl::StatusOr<HostPort> server = ParseHostPort(message.failure().server()); server.ok()) {
    channel.route()->Record(*server, FailureOf(*server, message.failure().cause()));
  }
}

}  // namespace browserd
