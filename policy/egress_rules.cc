#include "policy/egress_rules.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "policy/error.h"
#include "policy/text.h"

namespace browserd {
namespace {

absl::Status NotPublic(std::string_view host, std::string_view why) {
  return Error(code::kBlockedPrivateHost,
               absl::StrCat(host, why, "; the operator can allow it with --allow-private-host ", host));
}

}  // namespace

absl::StatusOr<PrivateHosts> PrivateHosts::Parse(const std::vector<std::string>& entries) {
  PrivateHosts hosts;
  std::vector<std::string> names;
  for (const std::string& entry : entries) {
    const std::string_view text = TrimPasted(entry);
    if (const auto range = AddressRange::Parse(CanonicalHost(text).value_or(std::string(text)))) {
      hosts.ranges.push_back(*range);
    } else if (text.contains('/') && !text.contains("//")) {
      return Invalid(absl::StrCat(Quote(entry), " is not a CIDR range such as 10.20.0.0/16"));
    } else {
      names.push_back(entry);
    }
  }
  ASSIGN_OR_RETURN(hosts.names, DomainList::Parse(names));
  return hosts;
}

bool OwnPorts::Include(Address address, uint16_t port) const {
  return std::ranges::contains(ports, port) &&
         (address.IsLoopbackOrUnspecified() || std::ranges::contains(addresses, address));
}

EgressRules EgressRules::NarrowedTo(const DomainList& domains) const {
  EgressRules narrowed = *this;
  if (!domains.empty()) narrowed.domain_lists.push_back(domains);
  return narrowed;
}

absl::Status EgressRules::CheckHost(const std::string& host) const {
  for (const DomainList& list : domain_lists) {
    if (!list.Contains(host)) {
      return Error(code::kBlockedDomain,
                   absl::StrCat(host, " is not among the allowed domains (", Shorten(list.ToString(), 300), ")"));
    }
  }
  if (const std::optional<Address> address = Address::Parse(host)) return CheckAddress(host, *address);
  if (!host.contains('.') && !private_hosts.names.Contains(host)) {
    return NotPublic(host, " has no dot, so it is not a public name");
  }
  return absl::OkStatus();
}

absl::Status EgressRules::CheckAddress(const std::string& host, Address address) const {
  const auto covers = [&](const AddressRange& range) { return range.Contains(address); };
  if (address.IsPublic() || private_hosts.names.Contains(host) || std::ranges::any_of(private_hosts.ranges, covers)) {
    return absl::OkStatus();
  }
  // The address is left out, so that callers cannot map the operator's network through its DNS.
  return NotPublic(host, Address::Parse(host) ? " is not a public address" : " resolves to a private address");
}

absl::StatusOr<Url> EgressRules::CheckCallerUrl(std::string_view text) const {
  ASSIGN_OR_RETURN(Url url, ParsePageUrl(text));
  const absl::Status verdict = CheckHost(url.server.host);
  if (Is(verdict, code::kBlockedDomain)) return Error(code::kDomainNotAllowed, verdict.message());
  RETURN_IF_ERROR(verdict);
  return url;
}

}  // namespace browserd
