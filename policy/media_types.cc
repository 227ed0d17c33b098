#include "policy/media_types.h"

#include <absl/strings/match.h>

#include <utility>

namespace browserd {

std::string MediaTypeOf(std::string_view file_name) {
  static constexpr std::pair<std::string_view, std::string_view> kTypes[] = {
      {".csv", "text/csv"},
      {".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
      {".gif", "image/gif"},
      {".html", "text/html"},
      {".jpeg", "image/jpeg"},
      {".jpg", "image/jpeg"},
      {".json", "application/json"},
      {".md", "text/markdown"},
      {".mp3", "audio/mpeg"},
      {".mp4", "video/mp4"},
      {".pdf", "application/pdf"},
      {".png", "image/png"},
      {".pptx", "application/vnd.openxmlformats-officedocument.presentationml.presentation"},
      {".svg", "image/svg+xml"},
      {".txt", "text/plain"},
      {".webp", "image/webp"},
      {".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
      {".xml", "text/xml"},
      {".zip", "application/zip"},
  };
  for (const auto& [ending, type] : kTypes) {
    if (absl::EndsWithIgnoreCase(file_name, ending)) return std::string(type);
  }
  return "application/octet-stream";
}

}  // namespace browserd
