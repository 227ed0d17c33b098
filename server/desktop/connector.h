#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/relay/personal_chrome.h"
#include "server/desktop/link.h"
#include "server/rpc/client.h"

namespace browserd {

// `browserd connect`: keeps a person's Chrome on offer to a server. It must outlive the loop's work.
class Connector : private Relay::Listener {
 public:
  // Tells the person something. `event` is `online`, `offline`, `opened` or `refused`, and `fields` has its `message`.
  using Report = std::function<void(std::string_view event, Json fields)>;

  Connector(Loop& loop, RpcClient client, Report report);

  // Runs until `call` is cancelled, Chrome has gone, or the server refuses in a way that trying again cannot mend.
  Task<> Run(Call call, ChromeOptions options, v1::DesktopOffer offer);

 private:
  Task<> StayConnected(const Call& call, const v1::DesktopOffer& offer);
  Task<> Connect(const Call& call, const v1::DesktopOffer& offer);
  Job WatchChrome(Call call);
  void OnMessage(v1::DesktopMessage& message);
  void Send(int channel, v1::DesktopMessage message);

  void ToServer(int channel, std::string cdp) override;
  void LoadFailed(int channel, const HostPort& server, const absl::Status& why) override;
  void Opened(const std::string& url) override;
  void Ended(int channel) override;

  RpcClient client_;
  Report report_;
  PersonalChrome chrome_;
  // Null between connections.
  DesktopLink* link_ = nullptr;
  bool welcomed_ = false;
};

}  // namespace browserd
