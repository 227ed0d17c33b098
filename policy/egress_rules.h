#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policy/address.h"
#include "policy/domain_list.h"
#include "policy/url.h"

namespace browserd {

// The operator's exemptions from "public addresses only".
struct PrivateHosts {
  // Takes names, wildcards, addresses and CIDR ranges. Fails with `invalid_argument`.
  static absl::StatusOr<PrivateHosts> Parse(const std::vector<std::string>& entries);

  DomainList names;
  std::vector<AddressRange> ranges;
};

// Where browserd itself listens, which no exemption covers.
struct OwnPorts {
  std::vector<uint16_t> ports;
  std::vector<Address> addresses;

  bool Include(Address address, uint16_t port) const;
};

// Where one session's pages may connect.
struct EgressRules {
  // A host must be on every one of these.
  std::vector<DomainList> domain_lists;
  PrivateHosts private_hosts;
  std::optional<Url> upstream_proxy;

  // With one more list, unless that is empty.
  EgressRules NarrowedTo(const DomainList& domains) const;

  // What can be decided from the canonical host alone. Fails with `blocked_domain` or `blocked_private_host`.
  absl::Status CheckHost(const std::string& host) const;

  // Decides on an address that `host` resolved to. Fails with `blocked_private_host`.
  absl::Status CheckAddress(const std::string& host, Address address) const;

  // Checks a URL that a caller gave. Fails with `invalid_argument`, `BROWSER_DOMAIN_NOT_ALLOWED` or
  // `blocked_private_host`, in that order.
  absl::StatusOr<Url> CheckCallerUrl(std::string_view text) const;
};

}  // namespace browserd
