#pragma once

#include <functional>
#include <map>
#include <memory>

#include "browserd/v1/desktop.pb.h"
#include "engine/browser/desktops.h"

namespace browserd {

// One connection of a person's desktop, as channels that each carry CDP for a window. What it says is not trusted.
class Desktop : public std::enable_shared_from_this<Desktop> {
 public:
  using Sender = std::function<void(v1::DesktopMessage)>;

  // It lasts until `connection` is cancelled, and `send` is not used after that.
  Desktop(Call connection, PrivateHosts private_hosts, Sender send);

  const Call& connection() const { return connection_; }
  const PrivateHosts& private_hosts() const { return private_hosts_; }

  Remote OpenChannel(bool own_jar);
  void OnMessage(v1::DesktopMessage& message);

 private:
  class Channel;

  void Send(int channel, v1::DesktopMessage message) const;

  Call connection_;
  PrivateHosts private_hosts_;
  Sender send_;
  std::map<int, Channel*> channels_;
  int last_channel_ = 0;
  size_t unread_bytes_ = 0;
};

}  // namespace browserd
