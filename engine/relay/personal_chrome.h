#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "engine/base/call.h"
#include "engine/browser/process.h"
#include "engine/browser/process_output.h"
#include "engine/egress/proxy.h"
#include "engine/relay/relay.h"

namespace browserd {

struct ChromeOptions {
  // The debugging URL of a Chrome that is running. If it is empty, one is started as the rest says.
  std::string attach;
  // Empty to search PATH.
  std::string program;
  std::filesystem::path profile;
  bool headless = false;
  bool sandbox = true;
  PrivateHosts private_hosts;
};

// A person's Chrome with a relay in front of it. It must outlive the loop's work.
class PersonalChrome {
 public:
  PersonalChrome(Loop& loop, Relay::Listener& listener) : loop_(loop), listener_(listener) {}

  // Starts or attaches, and waits until Chrome answers.
  Task<> Open(const Call& call, const ChromeOptions& options);

  // Only once it is open.
  Relay& relay() { return *relay_; }

  // While paused, nothing is read from Chrome, which keeps what it has to say.
  void Pause(bool paused);

  // Fails when Chrome has gone or `call` ends.
  Task<> Watch(const Call& call);

  // Closes the channels' tabs, and Chrome too if we started it, giving it time to save the person's logins.
  Job Close();

 private:
  absl::Status Launch(const ChromeOptions& options);
  Task<> Attach(const Call& call, const ChromeOptions& options);
  Job Listen();
  Task<> Ping(const Call& call);

  Loop& loop_;
  Relay::Listener& listener_;
  Proxy proxy_;
  std::shared_ptr<Route> route_;
  std::unique_ptr<Process> process_;
  std::unique_ptr<ProcessOutput> output_;
  std::shared_ptr<cdp::Transport> transport_;
  std::unique_ptr<Wire> wire_;
  std::unique_ptr<TabGuard> guard_;

  std::unique_ptr<Relay> relay_;
  bool paused_ = false;
  bool gone_ = false;
  Signal<> changed_;
};

}  // namespace browserd
