#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/egress/route.h"
#include "engine/relay/tab_guard.h"
#include "engine/relay/wire.h"
#include "policy/relay/relay_rules.h"

namespace browserd {

// Lends a person's Chrome to a server as channels, each of which looks like a browser with one context and has only the
// tabs that were opened through it. What may pass is decided by policy/relay.
class Relay {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void ToServer(int channel, std::string cdp) = 0;
    // Why a document did not load, which Chrome does not know.
    virtual void LoadFailed(int channel, const HostPort& server, const absl::Status& why) = 0;
    // A tab shows a new page.
    virtual void Opened(const std::string& url) = 0;
    // The relay has ended the channel, or did not begin it.
    virtual void Ended(int channel) = 0;
  };

  // `guard` is null where the proxy stands in front of Chrome. Either records its failures in `route`.
  Relay(Wire& wire, const Route& route, TabGuard* guard, Listener& listener);

  void Open(int number, bool own_jar);
  // Closes the channel's tabs.
  void Close(int number);
  // Ends every channel, and says so.
  void EndAll();

  void FromServer(int number, std::string cdp);
  void FromBrowser(Json message);

 private:
  struct Channel {
    int number = 0;
    RelayScope scope;
    bool has_context = false;
    // Chrome's id of its own jar. Empty for the person's.
    std::string jar;

    bool closed = false;
  };
  // A session of a tab or of a frame in one.
  struct Target {
    std::shared_ptr<Channel> channel;
    std::string id;
    // The session that announced it; empty for a tab.
    std::string parent;
    // The documents that are loading, by request.
    std::map<std::string, HostPort> loading;
  };
  // A command of the server's that passed the rules.
  struct Command {
    std::shared_ptr<Channel> channel;
    int id = 0;
    std::string session;
    std::string method;
  };

  void End(int number);
  void Forward(const Command& command, Json params);
  void Answer(const Command& command, Json answer);
  void Announce(const Channel& channel, const std::string& session, std::string_view method, Json params);
  void RunOnBrowser(const Command& command, Json params);
  void CreateContext(const Command& command);
  void CreateTab(const Command& command, Json params);
  void Discard(Channel& channel);
  void SetDownloads();

  void OnPageEvent(const std::string& session, std::string_view method, Json params);
  void OnNewTab(Json attachment);
  void TakeTab(const std::shared_ptr<Channel>& channel, Json attachment, std::function<void()> then = nullptr);
  void Adopt(const std::shared_ptr<Channel>& channel, const std::string& parent, Json attachment);
  void LetGo(const std::string& parent, const std::string& session);
  void Drop(const std::string& session);
  static bool LeavesTheWeb(const Target& target, std::string_view method, const Json& params);
  void Follow(Target& target, std::string_view method, const Json& params);
  std::shared_ptr<Channel> OwnerOf(const std::string& tab) const;

  Wire& wire_;
  const Route& route_;
  TabGuard* guard_;

  Listener& listener_;
  std::map<int, std::shared_ptr<Channel>> channels_;
  absl::flat_hash_map<std::string, Target> targets_;
  // Chrome announces a tab before it answers the command that made it. Until then, nobody knows whose it is.
  int creating_ = 0;
  std::vector<Json> unclaimed_;
  bool denies_downloads_ = false;
};

}  // namespace browserd
