#include "policy/address.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <vector>

namespace browserd {
namespace {

constexpr absl::uint128 kMappedPrefix = absl::MakeUint128(0, 0xFFFF'0000'0000);
constexpr uint32_t kV4Bits = 0xFFFF'FFFF;

class Ranges {
 public:
  Ranges(std::initializer_list<std::string_view> ranges) {
    for (const std::string_view text : ranges) {
      if (const auto range = AddressRange::Parse(text)) ranges_.push_back(*range);
    }
  }
  bool Contain(Address address) const {
    return std::ranges::any_of(ranges_, [&](const AddressRange& range) { return range.Contains(address); });
  }

 private:
  std::vector<AddressRange> ranges_;
};

}  // namespace

std::optional<Address> Address::Parse(std::string_view text) {
  if (text.find_first_not_of("0123456789abcdefABCDEFxX.:") != std::string_view::npos) return std::nullopt;
  const std::string terminated(text);
  if (in_addr v4{}; inet_aton(terminated.c_str(), &v4) != 0) return Address(kMappedPrefix | ntohl(v4.s_addr));
  std::array<uint8_t, 16> bytes{};
  if (inet_pton(AF_INET6, terminated.c_str(), bytes.data()) != 1) return std::nullopt;
  absl::uint128 bits = 0;
  for (const uint8_t byte : bytes) bits = bits << 8 | byte;
  return Address(bits);
}

bool Address::IsPublic() const {
  static const Ranges kSpecial = {
      "0.0.0.0/8",     "10.0.0.0/8",      "100.64.0.0/10",  "127.0.0.0/8",    "169.254.0.0/16",
      "172.16.0.0/12", "192.0.0.0/24",    "192.0.2.0/24",   "192.88.99.0/24", "192.168.0.0/16",
      "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
      "168.63.129.16",  // Azure's host agent, on an address that looks public.
      "2001::/23",     "2001:db8::/32",   "2002::/16",      "3fff::/20",
  };
  static const Ranges kGlobalUnicast = {"2000::/3"};
  static const Ranges kNat64 = {"64:ff9b::/96"};

  if (kSpecial.Contain(*this)) return false;
  if (is_v4()) return true;
  const Address wrapped(kMappedPrefix | (bits_ & kV4Bits));
  if (kNat64.Contain(*this)) return wrapped.IsPublic();
  const bool is_isatap = ((absl::Uint128Low64(bits_) >> 32U) & 0xFCFF'FFFFU) == 0x5EFE;
  return kGlobalUnicast.Contain(*this) && (!is_isatap || wrapped.IsPublic());
}

bool Address::IsLoopbackOrUnspecified() const {
  static const Ranges kHere = {"127.0.0.0/8", "0.0.0.0", "::/127"};
  return kHere.Contain(*this);
}

bool Address::is_v4() const { return (bits_ >> 32) == (kMappedPrefix >> 32); }

std::string Address::ToString() const {
  std::array<uint8_t, 16> bytes{};
  for (int i = 0; i < 16; ++i) bytes[i] = static_cast<uint8_t>(bits_ >> (120 - 8 * i));
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_v4() ? AF_INET : AF_INET6, &bytes[is_v4() ? 12 : 0], text.data(), text.size());
}

std::optional<AddressRange> AddressRange::Parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::string_view written = text.substr(0, slash);
  const std::optional<Address> base = Address::Parse(written);
  if (!base) return std::nullopt;
  if (slash == std::string_view::npos) return AddressRange(*base, 128);
  const int width = written.contains(':') ? 128 : 32;
  // "10.20/16" would be read as 10.0.0.20/16, which is not what anybody means.
  if (width == 32 && written != base->ToString()) return std::nullopt;
  int prefix = 0;
  if (!absl::SimpleAtoi(text.substr(slash + 1), &prefix) || prefix < 0 || prefix > width) return std::nullopt;
  return AddressRange(*base, prefix + 128 - width);
}

bool AddressRange::Contains(Address address) const {
  return base_.is_v4() == address.is_v4() && (prefix_ == 0 || ((base_.bits_ ^ address.bits_) >> (128 - prefix_)) == 0);
}

}  // namespace browserd
