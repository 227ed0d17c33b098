#include "policy/api_docs.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/descriptor.pb.h>

#include "proto/api_descriptors.h"

namespace browserd {
namespace {

using google::protobuf::DescriptorProto;
using google::protobuf::FileDescriptorProto;

// Follows a source location's path down to a message or field. Empty for anything else.
std::string NameAt(const FileDescriptorProto& file, const google::protobuf::RepeatedField<int>& path) {
  if (path.size() < 2 || path[0] != FileDescriptorProto::kMessageTypeFieldNumber) return "";
  const DescriptorProto* message = &file.message_type(path[1]);
  std::string name = absl::StrCat(file.package(), ".", message->name());
  int step = 2;
  for (; step + 1 < path.size() && path[step] == DescriptorProto::kNestedTypeFieldNumber; step += 2) {
    message = &message->nested_type(path[step + 1]);
    absl::StrAppend(&name, ".", message->name());
  }
  if (step == path.size()) return name;
  if (step + 2 != path.size() || path[step] != DescriptorProto::kFieldFieldNumber) return "";
  return absl::StrCat(name, ".", message->field(path[step + 1]).name());
}

absl::flat_hash_map<std::string, std::string> LoadComments() {
  google::protobuf::FileDescriptorSet files;
  std::ignore = files.ParseFromString(ApiDescriptors());
  absl::flat_hash_map<std::string, std::string> comments;
  for (const FileDescriptorProto& file : files.file()) {
    for (const auto& location : file.source_code_info().location()) {
      if (!location.has_leading_comments()) continue;
      comments[NameAt(file, location.path())] =
          absl::StrReplaceAll(absl::StripAsciiWhitespace(location.leading_comments()), {{"\n", ""}});
    }
  }
  return comments;
}

}  // namespace

std::string CommentOnSymbol(std::string_view full_name) {
  static const auto kComments = LoadComments();
  const auto found = kComments.find(full_name);
  return found == kComments.end() ? "" : found->second;
}

}  // namespace browserd
