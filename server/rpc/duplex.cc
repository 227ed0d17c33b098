#include "server/rpc/duplex.h"

#include <grpcpp/support/proto_buffer_reader.h>

namespace browserd {

grpc::ByteBuffer BytesOf(const google::protobuf::Message& message) {
  const grpc::Slice slice(message.ByteSizeLong());
  std::ignore = message.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  return {&slice, 1};
}

Task<bool> Duplex::Read(const Call& call, google::protobuf::Message& message) {
  CO_RETURN_IF_ERROR(call.Check());
  if (arrived_ == false) co_return false;
  arrived_.reset();
  read_(&incoming_);
  CO_RETURN_IF_ERROR(co_await call.Until(read_done_, [this] { return arrived_.has_value(); }));
  if (arrived_ == false) co_return false;
  grpc::ByteBuffer bytes;
  bytes.Swap(&incoming_);
  if (grpc::ProtoBufferReader reader(&bytes); message.ParseFromZeroCopyStream(&reader)) co_return true;
  co_return Invalid("the message cannot be parsed; is its text UTF-8, and nested at most 100 deep?");
}

Task<> Duplex::Write(const google::protobuf::Message& message) {
  grpc::ByteBuffer bytes = BytesOf(message);
  const Call unlimited(loop_);
  const uint64_t ticket = tickets_++;
  CO_RETURN_IF_ERROR(co_await unlimited.Until(progressed_, [&] { return written_ == ticket; }));
  if (broken_) {
    ++written_;
    progressed_.Emit();
    co_return Error(code::kCallCancelled, "the other side has gone");
  }
  write_(&bytes);
  CO_RETURN_IF_ERROR(co_await unlimited.Until(progressed_, [&] { return written_ > ticket; }));
  co_return absl::OkStatus();
}

void Duplex::OnReadDone(bool ok) {
  loop_.Post([this, ok] {
    arrived_ = ok;
    read_done_.Emit();
  });
}

void Duplex::OnWriteDone(bool ok) {
  loop_.Post([this, ok] {
    broken_ = broken_ || !ok;
    ++written_;
    progressed_.Emit();
  });
}

}  // namespace browserd
