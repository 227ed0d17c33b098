#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <climits>
#include <functional>
#include <optional>

#include "server/rpc/stream.h"

namespace browserd {

// What a client's reactor and a server's have in common: one read and one write under way, and the waits for them.
class Duplex {
 public:
  using Start = std::function<void(grpc::ByteBuffer*)>;

  Duplex(Loop& loop, Start read, Start write) : loop_(loop), read_(std::move(read)), write_(std::move(write)) {}

  // A message of more than `most_values`, at all its levels, is refused before it is parsed.
  Task<bool> Read(const Call& call, google::protobuf::Message& message, int most_values = INT_MAX);
  // Goes on after a cancellation, so that last replies get out; gRPC fails a write that can never finish.
  Task<> Write(const google::protobuf::Message& message);
  // No more is started.
  void Close() { broken_ = true; }
  bool broken() const { return broken_; }

  // From gRPC's threads. This must outlive what they post to the loop.
  void OnReadDone(bool ok);
  void OnWriteDone(bool ok);

 private:
  Loop& loop_;
  Start read_;
  Start write_;
  grpc::ByteBuffer incoming_;
  std::optional<bool> arrived_;
  uint64_t tickets_ = 0;
  uint64_t written_ = 0;
  bool broken_ = false;
  Signal<> read_done_;
  Signal<> progressed_;
};

grpc::ByteBuffer BytesOf(const google::protobuf::Message& message);

}  // namespace browserd
