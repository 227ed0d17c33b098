#include "server/cli/command_line.h"

#include <absl/strings/escaping.h>

#include <filesystem>

#include "engine/commands/file_chunks.h"
#include "engine/session/downloads.h"
#include "policy/login_state.h"
#include "policy/proto_json.h"
#include "policy/text.h"
#include "server/cli/save_file.h"
#include "server/config.h"
#include "server/rpc/status.h"

namespace browserd::cli {
namespace {

// Takes the files that are given by path out of the JSON, and gives each file's bytes, or nothing for one given whole.
absl::StatusOr<std::vector<std::optional<std::string>>> LoadFiles(Json& files) {
  std::vector<std::optional<std::string>> contents;
  size_t room = kMaxFileBytes;
  for (Json& file : files) {
    if (file.is_string()) file = {{"path", file}};
    std::optional<std::string>& bytes = contents.emplace_back();
    if (!file.contains("path")) continue;
    const std::filesystem::path path = StringAt(file, "path");
    ASSIGN_OR_RETURN(std::string loaded, ReadFile(path, room));
    room -= loaded.size();
    bytes = std::move(loaded);
    file.erase("path");
    file.emplace("name", path.filename().string());
  }
  return contents;
}

std::vector<v1::CommandRequest> InChunks(v1::CommandRequest request) {
  if (!request.has_upload() || request.ByteSizeLong() <= kChunkBytes) return {std::move(request)};
  google::protobuf::RepeatedPtrField<v1::File> files;
  files.Swap(request.mutable_upload()->mutable_files());
  request.set_more(true);
  std::vector<v1::CommandRequest> messages;
  for (const v1::File& file : files) {
    for (size_t at = 0; at == 0 || at < file.data().size(); at += kChunkBytes) {
      v1::File& part = *messages.emplace_back(request).mutable_upload()->add_files();
      part.set_data(file.data().substr(at, kChunkBytes));
      if (at > 0) continue;
      part.set_name(file.name());
      part.set_type(file.type());
    }
  }
  request.set_more(false);
  messages.push_back(std::move(request));
  return messages;
}

}  // namespace

absl::StatusOr<v1::CommandRequest> CommandLine::ToRequest(Json json) {
  std::vector<std::optional<std::string>> contents;
  if (json.is_object()) json.erase("id");
  if (At(json, "upload", "files").is_array()) {
    ASSIGN_OR_RETURN(contents, LoadFiles(json["upload"]["files"]));
  }
  std::optional<std::string> state;
  if (StringAt(json, "state", "action") == "import" && At(json, "state").contains("path")) {
    ASSIGN_OR_RETURN(state, ReadFile(StringAt(json, "state", "path"), kMaxStateBytes));
    json["state"].erase("path");
  }
  for (const char* command : {"screenshot", "pdf", "download", "network", "confirm", "state"}) {
    if (!At(json, command).contains("path")) continue;
    path_ = StringAt(json, command, "path");
    json[command].erase("path");
    // Found out now, because a download is given only once.
    const std::filesystem::path folder = std::filesystem::absolute(path_.empty() ? "." : path_).parent_path();
    if (path_.empty() || std::filesystem::is_directory(path_) || access(folder.c_str(), W_OK) != 0) {
      return Invalid("path must name a file in a folder that exists and can be written to");
    }
  }
  v1::CommandRequest request;
  RETURN_IF_ERROR(FromJson(std::move(json), request));
  if (state) request.mutable_state()->set_data(*std::move(state));
  is_private_ = request.has_state();
  if (request.more()) return Invalid("more is not for lines, which are chunked as needed");
  if (!request.has_upload() && request.ByteSizeLong() > kMaxFileBytes)
    return Invalid("the request is larger than 100 MB");
  for (int i = 0; std::optional<std::string>& bytes : contents) {
    if (bytes) request.mutable_upload()->mutable_files(i)->set_data(*std::move(bytes));
    ++i;
  }
  return request;
}

std::vector<v1::CommandRequest> CommandLine::Parse(absl::StatusOr<std::string> text) {
  const absl::StatusOr<Json> json = text.ok() ? ParseShallowJson(*std::move(text)) : text.status();
  absl::StatusOr<v1::CommandRequest> request = json.ok() ? ToRequest(*json) : json.status();
  if (json.ok()) id_ = At(*json, "id");
  if (request.ok()) return InChunks(*std::move(request));
  mistake_ = request.status();
  v1::CommandRequest placeholder;
  if (json.ok()) {
    placeholder.set_session_key(FirstBytes(StringAt(*json, "sessionKey"), 1000));
    placeholder.set_user(FirstBytes(StringAt(*json, "user"), 1000));
  }
  return {placeholder};
}

absl::Status CommandLine::Save(Json& result) const {
  RETURN_IF_ERROR(SaveFile(path_, file_, is_private_));
  result["path"] = path_;
  result["size"] = file_.size();
  return absl::OkStatus();
}

std::optional<Json> CommandLine::Absorb(v1::CommandResponse reply) {
  const bool is_file = !reply.has_screencast() && TakeFileData(reply, file_);
  if (reply.more() && !reply.has_screencast()) return std::nullopt;
  Json json = mistake_.ok() ? ToJson(reply) : FailureJson(mistake_);
  if (is_file) {
    const bool confirmed = reply.has_confirm();
    const int number = (confirmed ? reply.confirm().result() : reply).result_case();
    Json& result = (confirmed ? json["confirm"]["result"]
                              : json)[v1::CommandResponse::descriptor()->FindFieldByNumber(number)->json_name()];
    result.erase("data");
    const absl::Status saved = path_.empty() ? absl::OkStatus() : Save(result);
    // A file that could not be saved is printed, so that it is not lost.
    if (path_.empty() || !saved.ok()) result["data"] = absl::Base64Escape(file_);
    if (!saved.ok()) json.update(FailureJson(saved));
  }
  json.erase("id");
  if (!id_.is_null()) json["id"] = id_;
  return json;
}

}  // namespace browserd::cli
