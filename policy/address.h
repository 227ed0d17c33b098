#pragma once

#include <absl/numeric/int128.h>

#include <optional>
#include <string>
#include <string_view>

namespace browserd {

// An IP address. IPv4 is held in its IPv4-mapped form, so both spellings are one address.
class Address {
 public:
  // Takes IPv6, and IPv4 in every spelling that a browser does ("0x7f.1", "2130706433").
  static std::optional<Address> Parse(std::string_view text);

  // Whether it is on the public internet, and so is any IPv4 address wrapped in it.
  bool IsPublic() const;

  // Whether a connection to it stays on this machine whatever the machine's own addresses are.
  bool IsLoopbackOrUnspecified() const;

  bool is_v4() const;
  std::string ToString() const;
  bool operator==(const Address&) const = default;

 private:
  friend class AddressRange;
  explicit Address(absl::uint128 bits) : bits_(bits) {}

  absl::uint128 bits_;
};

// A CIDR range, or one address.
class AddressRange {
 public:
  static std::optional<AddressRange> Parse(std::string_view text);
  bool Contains(Address address) const;

 private:
  AddressRange(Address base, int prefix) : base_(base), prefix_(prefix) {}

  Address base_;
  int prefix_;
};

}  // namespace browserd
