#include "engine/commands/file_chunks.h"

namespace browserd {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

const FieldDescriptor* DataField(const Message& result) { return result.GetDescriptor()->FindFieldByName("data"); }

// Null if the reply's kind of result holds no file.
Message* FileResultOf(v1::CommandResponse& reply) {
  if (reply.confirm().has_result()) return FileResultOf(*reply.mutable_confirm()->mutable_result());
  const FieldDescriptor* field = v1::CommandResponse::descriptor()->FindFieldByNumber(reply.result_case());
  if (field == nullptr) return nullptr;
  Message* const result = v1::CommandResponse::GetReflection()->MutableMessage(&reply, field);
  return DataField(*result) != nullptr && DataField(*result)->type() == FieldDescriptor::TYPE_BYTES ? result : nullptr;
}

}  // namespace

bool TakeFileData(v1::CommandResponse& reply, std::string& file) {
  Message* const result = FileResultOf(reply);
  if (result == nullptr) return false;
  const FieldDescriptor* const data = DataField(*result);
  if (data->has_presence() && !result->GetReflection()->HasField(*result, data)) return false;
  std::string scratch;
  file += result->GetReflection()->GetStringReference(*result, data, &scratch);
  result->GetReflection()->ClearField(result, data);
  return true;
}

void SetFileData(v1::CommandResponse& reply, std::string bytes) {
  Message& result = *FileResultOf(reply);
  result.GetReflection()->SetString(&result, DataField(result), std::move(bytes));
}

v1::CommandResponse EmptyChunkOf(const v1::CommandResponse& reply) {
  v1::CommandResponse chunk = reply;
  chunk.set_more(true);
  chunk.clear_effects();
  chunk.clear_included();
  FileResultOf(chunk)->Clear();
  return chunk;
}

}  // namespace browserd
