#include "policy/variables.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <ranges>

#include "policy/error.h"
#include "policy/url.h"

namespace browserd {

void Variables::Add(const std::string& name, std::string value, DomainList hosts) {
  by_placeholder_[absl::StrCat("%", name, "%")] = {std::move(value), std::move(hosts)};
}

absl::StatusOr<std::string> Variables::FillIn(std::string_view text, std::string_view origin) const {
  const std::string host = ParsePageUrl(origin).value_or(Url()).server.host;
  std::map<std::string_view, std::string_view> replacements;
  for (const auto& [placeholder, variable] : by_placeholder_) {
    if (!text.contains(placeholder)) continue;
    if (!variable.hosts.Contains(host)) {
      return Error(code::kBlockedDomain, absl::StrCat(placeholder, " may not be put in a field on ", origin),
                   "variable_not_allowed");
    }
    replacements[placeholder] = variable.value;
  }
  return absl::StrReplaceAll(text, replacements);
}

bool Variables::AreUsedIn(std::string_view text) const {
  return std::ranges::any_of(by_placeholder_, [&](const auto& entry) { return text.contains(entry.first); });
}

std::string Variables::Names() const {
  return absl::StrJoin(by_placeholder_, ", ", [](std::string* out, const auto& entry) { out->append(entry.first); });
}

}  // namespace browserd
