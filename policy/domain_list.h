#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

namespace browserd {

// A set of hosts. "shop.example" is that host alone; "*.shop.example" is that domain and its subdomains.
class DomainList {
 public:
  // Fails with `invalid_argument`.
  static absl::StatusOr<DomainList> Parse(const std::vector<std::string>& patterns);

  // A URL's registrable domain with its subdomains, or its host alone if it has none. Empty if it is not http(s).
  static DomainList SiteOf(std::string_view url);

  // `host` must be canonical.
  bool Contains(std::string_view host) const;
  // Whether it has `domain` or any host under it.
  bool Overlaps(std::string_view domain) const;

  bool empty() const { return patterns_.empty(); }
  std::string ToString() const;

 private:
  struct Pattern {
    std::string host;
    bool with_subdomains = false;
  };
  std::vector<Pattern> patterns_;
};

}  // namespace browserd
