#include "server/rpc/duplex.h"

#include <absl/strings/str_cat.h>
#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include "policy/limits.h"

namespace browserd {
namespace {

using google::protobuf::io::CodedInputStream;

enum WireType : uint8_t { kVarint = 0, kEightBytes = 1, kDelimited = 2, kFourBytes = 5 };

// Takes each of a message's values off `left`, and gives false once that is used up or the message is malformed. Two
// bytes on the wire can become a hundred when they are parsed, so a message's size does not bound that work.
bool CountValues(CodedInputStream& wire, const google::protobuf::Descriptor& type, int& left) {
  while (const uint32_t tag = wire.ReadTag()) {
    if (--left < 0) return false;
    const uint32_t kind = tag & 7U;
    if (kind != kDelimited) {
      uint64_t number = 0;
      const bool skipped = kind == kVarint
                               ? wire.ReadVarint64(&number)
                               : (kind == kEightBytes && wire.Skip(8)) || (kind == kFourBytes && wire.Skip(4));
      if (!skipped) return false;
      continue;
    }
    int size = 0;
    if (!wire.ReadVarintSizeAsInt(&size)) return false;
    const google::protobuf::FieldDescriptor* field = type.FindFieldByNumber(static_cast<int>(tag >> 3U));
    if (field == nullptr || field->message_type() == nullptr) {
      if (field != nullptr && field->is_packable()) left -= size;
      if (left < 0 || !wire.Skip(size)) return false;
      continue;
    }
    const auto [outer_limit, levels_left] = wire.IncrementRecursionDepthAndPushLimit(size);
    if (levels_left < 0 || !CountValues(wire, *field->message_type(), left) ||
        !wire.DecrementRecursionDepthAndPopLimit(outer_limit)) {
      return false;
    }
  }
  return true;
}

absl::Status Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& message, int most_values) {
  bool well_formed = true;
  if (std::cmp_greater(bytes.Length(), most_values)) {
    grpc::ProtoBufferReader reader(&bytes);
    CodedInputStream wire(&reader);
    int left = most_values;
    well_formed = CountValues(wire, *message.GetDescriptor(), left);
    if (left < 0) return Invalid(absl::StrCat("the message has too many values; the limit is ", most_values));
  }
  if (grpc::ProtoBufferReader reader(&bytes); well_formed && message.ParseFromZeroCopyStream(&reader))
    return absl::OkStatus();
  return Invalid(absl::StrCat("the message cannot be parsed; is its text UTF-8, and its JSON nested at most ",
                              kMaxJsonLevels, " deep?"));
}

}  // namespace

grpc::ByteBuffer BytesOf(const google::protobuf::Message& message) {
  const grpc::Slice slice(message.ByteSizeLong());
  std::ignore = message.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  return {&slice, 1};
}

Task<bool> Duplex::Read(const Call& call, google::protobuf::Message& message, int most_values) {
  CO_RETURN_IF_ERROR(call.Check());
  if (arrived_ == false) co_return false;
  arrived_.reset();
  read_(&incoming_);
  CO_RETURN_IF_ERROR(co_await call.Until(read_done_, [this] { return arrived_.has_value(); }));
  if (arrived_ == false) co_return false;
  grpc::ByteBuffer bytes;
  bytes.Swap(&incoming_);
  CO_RETURN_IF_ERROR(Parse(bytes, message, most_values));
  co_return true;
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
