#include "server/desktop/link.h"

#include <absl/cleanup/cleanup.h>

#include "engine/cdp/transport.h"
#include "policy/request_rules.h"

namespace browserd {

namespace {

constexpr Duration kHeartbeat = 2s;
// Silence is counted in beats, so that a stall of our own is not taken for the other end's.
constexpr int kMaxSilentBeats = 5;

// Small enough to cross a slow line between two beats.
constexpr size_t kPartBytes = size_t{64} << 10U;
constexpr size_t kBackedUpBytes = size_t{8} << 20U;
constexpr size_t kMaxQueuedBytes = cdp::kMaxMessageBytes + 4 * kBackedUpBytes;

size_t WeightOf(const v1::DesktopMessage& message) { return sizeof message + message.cdp().size(); }

}  // namespace

void DesktopLink::Send(v1::DesktopMessage message) {
  if (!call_.Check().ok()) return;
  queued_bytes_ += WeightOf(message);
  if (queued_bytes_ > kMaxQueuedBytes) return call_.Cancel(Error(code::kUnreachable, "the other end does not keep up"));
  queue_.push_back(std::move(message));
  queued_.Emit();
}

bool DesktopLink::backed_up() const { return queued_bytes_ > kBackedUpBytes; }

Task<> DesktopLink::Run(Receiver receiver) {
  jobs_ = 2;
  call_.loop().Spawn(Transmit());
  call_.loop().Spawn(WatchForSilence());
  call_.Cancel(co_await Guard(Receive(receiver)));
  queue_.clear();
  const Call unlimited(call_.loop());
  std::ignore = co_await unlimited.Until(progressed_, [this] { return jobs_ == 0; });
  co_return call_.Check();
}

Task<> DesktopLink::Receive(Receiver receiver) {
  std::string parts;
  while (true) {
    v1::DesktopMessage message;
    CO_ASSIGN_OR_RETURN(const bool arrived, co_await stream_.Read(message));
    if (!arrived) co_return Error(code::kUnreachable, "the other end closed the connection");
    heard_ = true;
    CO_RETURN_IF_ERROR(CheckFields(message));
    if (message.has_cdp() && (message.more() || !parts.empty())) {
      if (parts.size() + message.cdp().size() > cdp::kMaxMessageBytes) co_return Invalid("a CDP message is too large");
      parts += message.cdp();
      if (message.more()) continue;
      message.set_cdp(std::exchange(parts, {}));
    }
    if (message.kind_case() != v1::DesktopMessage::KIND_NOT_SET) CO_RETURN_IF_ERROR(receiver(message));
  }
}

Job DesktopLink::Transmit() {
  const absl::Cleanup done = [this] {
    --jobs_;
    progressed_.Emit();
  };
  while ((co_await call_.UntilOr(call_.now() + kHeartbeat, queued_, [this] { return !queue_.empty(); })).ok()) {
    v1::DesktopMessage message;
    if (!queue_.empty()) {
      message = std::move(queue_.front());
      queue_.pop_front();
      queued_bytes_ -= WeightOf(message);
    }
    // The reader hears why.
    if (!(co_await WriteInParts(std::move(message))).ok()) co_return;
    progressed_.Emit();
  }
}

Task<> DesktopLink::WriteInParts(v1::DesktopMessage message) {
  if (message.cdp().size() <= kPartBytes) co_return co_await stream_.Write(message);
  const std::string whole = std::move(*message.mutable_cdp());
  for (size_t start = 0; start < whole.size(); start += kPartBytes) {
    CO_RETURN_IF_ERROR(call_.Check());
    message.set_cdp(std::string_view(whole).substr(start, kPartBytes));
    message.set_more(start + kPartBytes < whole.size());
    CO_RETURN_IF_ERROR(co_await stream_.Write(message));
  }
  co_return absl::OkStatus();
}

Job DesktopLink::WatchForSilence() {
  for (int silent = 0; (co_await call_.Sleep(kHeartbeat)).ok();) {
    silent = std::exchange(heard_, false) ? 0 : silent + 1;
    if (silent == kMaxSilentBeats) call_.Cancel(Error(code::kUnreachable, "the other end stopped answering"));
  }
  --jobs_;
  progressed_.Emit();
}

}  // namespace browserd
