#include "server/cli/signals.h"

#include <unistd.h>

#include <csignal>

#include "server/cli/invocation.h"

namespace browserd::cli {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

void BlockStopSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

int AwaitStopSignal() {
  const sigset_t signals = StopSignals();
  int received = 0;
  sigwait(&signals, &received);
  return received;
}

StopListener::StopListener(std::function<void()> listener)
    : thread_([listener = std::move(listener)](const std::stop_token& done) {
        AwaitStopSignal();
        if (done.stop_requested()) return;
        listener();
        AwaitStopSignal();
        if (!done.stop_requested()) _exit(kFailedWork);
      }) {}

StopListener::~StopListener() {
  thread_.request_stop();
  pthread_kill(thread_.native_handle(), SIGINT);
}

}  // namespace browserd::cli
