#include "policy/domain_list.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <libpsl.h>

#include <algorithm>

#include "policy/address.h"
#include "policy/error.h"
#include "policy/text.h"
#include "policy/url.h"

namespace browserd {

absl::StatusOr<DomainList> DomainList::Parse(const std::vector<std::string>& patterns) {
  constexpr size_t kMaxPatterns = 1000;
  if (patterns.size() > kMaxPatterns) return Invalid(absl::StrCat("at most ", kMaxPatterns, " hosts can be listed"));
  DomainList list;
  for (const std::string& pattern : patterns) {
    std::string_view name = TrimPasted(pattern);
    const bool wildcard = absl::ConsumePrefix(&name, "*.");
    absl::StatusOr<std::string> host = CanonicalHost(name);
    if (!host.ok() || (wildcard && Address::Parse(*host))) {
      return Invalid(absl::StrCat(Quote(pattern), " is not a host such as shop.example or *.shop.example;",
                                  " leave out any scheme, port and path"));
    }
    list.patterns_.push_back({*std::move(host), wildcard});
  }
  return list;
}

DomainList DomainList::SiteOf(std::string_view url) {
  DomainList list;
  const absl::StatusOr<Url> parsed = ParsePageUrl(url);
  if (!parsed.ok()) return list;
  const std::string& host = parsed->server.host;
  const char* const site = Address::Parse(host) ? nullptr : psl_registrable_domain(psl_builtin(), host.c_str());
  list.patterns_.push_back({site == nullptr ? host : site, site != nullptr});
  return list;
}

bool DomainList::Contains(std::string_view host) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    std::string_view rest = host;
    return absl::ConsumeSuffix(&rest, pattern.host) &&
           (rest.empty() || (pattern.with_subdomains && rest.ends_with('.')));
  });
}

bool DomainList::Overlaps(std::string_view domain) const {
  const auto is_under = [&](const Pattern& pattern) { return pattern.host.ends_with(absl::StrCat(".", domain)); };
  return Contains(domain) || std::ranges::any_of(patterns_, is_under);
}

std::string DomainList::ToString() const {
  return absl::StrJoin(patterns_, ", ", [](std::string* out, const Pattern& pattern) {
    absl::StrAppend(out, pattern.with_subdomains ? "*." : "", pattern.host);
  });
}

}  // namespace browserd
