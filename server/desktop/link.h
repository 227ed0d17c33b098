#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <string>

#include "browserd/v1/desktop.pb.h"
#include "engine/base/call.h"
#include "server/rpc/stream.h"

namespace browserd {

// Either end of Desktop/Connect. It sends in order, cuts CDP messages to a size that gRPC takes and joins them again,
// and notices when the other end has gone quiet.
class DesktopLink {
 public:
  using Receiver = absl::FunctionRef<absl::Status(v1::DesktopMessage&)>;

  // `call` is the stream's own. The link cancels it when it ends, and ends when it is cancelled.
  DesktopLink(Call call, RpcStream& stream) : call_(std::move(call)), stream_(stream) {}

  // Queues a message. If too much is queued already, the link ends.
  void Send(v1::DesktopMessage message);

  // Whether enough is queued that a sender who can wait should.
  bool backed_up() const;
  // Fires when a message has left the queue.
  Signal<>& on_progress() { return progressed_; }

  // Gives each whole message to `receiver` until that fails or the link ends, and says why. It also waits for gRPC to
  // give up a write that is under way, so listen to the call to hear of the end at once.
  Task<> Run(Receiver receiver);

 private:
  Task<> Receive(Receiver receiver);
  Job Transmit();
  Task<> WriteInParts(v1::DesktopMessage message);
  Job WatchForSilence();

  Call call_;
  RpcStream& stream_;
  std::deque<v1::DesktopMessage> queue_;
  size_t queued_bytes_ = 0;
  bool heard_ = false;
  int jobs_ = 0;
  Signal<> queued_;
  Signal<> progressed_;
};

}  // namespace browserd
