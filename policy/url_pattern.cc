#include "policy/url_pattern.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <vector>

#include "policy/url.h"

namespace browserd {

bool MatchesUrlPattern(std::string_view pattern, std::string_view url) {
  const std::string anchored = absl::StrCat(IsWebUrl(pattern) ? "" : "*", pattern);
  const std::vector<std::string_view> parts = absl::StrSplit(anchored, '*');
  if (parts.size() == 1) return url == pattern || url == absl::StrCat(pattern, "/");
  if (!url.starts_with(parts.front())) return false;
  size_t at = parts.front().size();
  for (size_t i = 1; i + 1 < parts.size(); ++i) {
    at = url.find(parts[i], at);
    if (at == std::string_view::npos) return false;
    at += parts[i].size();
  }
  return url.substr(at).ends_with(parts.back());
}

}  // namespace browserd
