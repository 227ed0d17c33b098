#include "server/config.h"

#include <absl/strings/str_cat.h>

#include <array>
#include <fstream>

#include "policy/error.h"
#include "policy/proto_json.h"

namespace browserd {

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, size_t{64} * 1024> buffer{};
  while (file.read(buffer.data(), buffer.size()).gcount() > 0) {
    bytes.append(buffer.data(), file.gcount());
    if (bytes.size() > max_bytes) return Invalid(absl::StrCat(path, " is larger than ", max_bytes, " bytes"));
  }
  if (!file.eof()) return Invalid(absl::ErrnoToStatus(errno, "cannot read " + path).message());
  return bytes;
}

absl::StatusOr<Json> ReadJsonFile(const std::string& path) {
  ASSIGN_OR_RETURN(std::string text, ReadFile(path, kMaxJsonFileBytes));
  absl::StatusOr<Json> json = ParseShallowJson(std::move(text));
  return json.ok() ? json : WithContext(json.status(), path);
}

absl::StatusOr<v1::Config> LoadConfig(const std::string& path, const v1::Config& flags) {
  v1::Config config;
  if (!path.empty()) {
    ASSIGN_OR_RETURN(Json json, ReadJsonFile(path));
    if (const absl::Status parsed = FromJson(std::move(json), config); !parsed.ok()) return WithContext(parsed, path);
  }
  config.MergeFrom(flags);
  if (!config.has_listen()) config.set_listen("127.0.0.1:7300");
  if (!config.has_http_listen()) config.set_http_listen("127.0.0.1:7301");
  return config;
}

}  // namespace browserd
