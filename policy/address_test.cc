#include "policy/address.h"

#include <gtest/gtest.h>

namespace browserd {
namespace {

bool IsPublic(std::string_view text) {
  const std::optional<Address> address = Address::Parse(text);
  EXPECT_TRUE(address) << text;
  return address && address->IsPublic();
}

TEST(AddressTest, BothEndsOfEachSpecialRangeAreRefusedAndTheirNeighboursAreNot) {
  struct Range {
    const char *before, *first, *last, *after;
  };
  constexpr Range kRanges[] = {
      {nullptr, "0.0.0.0", "0.255.255.255", "1.0.0.0"},
      {"9.255.255.255", "10.0.0.0", "10.255.255.255", "11.0.0.0"},
      {"100.63.255.255", "100.64.0.0", "100.127.255.255", "100.128.0.0"},
      {"126.255.255.255", "127.0.0.0", "127.255.255.255", "128.0.0.0"},
      {"168.63.129.15", "168.63.129.16", "168.63.129.16", "168.63.129.17"},
      {"169.253.255.255", "169.254.0.0", "169.254.255.255", "169.255.0.0"},
      {"172.15.255.255", "172.16.0.0", "172.31.255.255", "172.32.0.0"},
      {"191.255.255.255", "192.0.0.0", "192.0.0.255", "192.0.1.0"},
      {"192.0.1.255", "192.0.2.0", "192.0.2.255", "192.0.3.0"},
      {"192.88.98.255", "192.88.99.0", "192.88.99.255", "192.88.100.0"},
      {"192.167.255.255", "192.168.0.0", "192.168.255.255", "192.169.0.0"},
      {"198.17.255.255", "198.18.0.0", "198.19.255.255", "198.20.0.0"},
      {"198.51.99.255", "198.51.100.0", "198.51.100.255", "198.51.101.0"},
      {"203.0.112.255", "203.0.113.0", "203.0.113.255", "203.0.114.0"},
      {"223.255.255.255", "224.0.0.0", "255.255.255.255", nullptr},
      {nullptr, "::", "1fff:ffff::", "2000::"},
      {"2000:ffff::", "2001::", "2001:1ff:ffff::", "2001:200::"},
      {"2001:db7:ffff::", "2001:db8::", "2001:db8:ffff::", "2001:db9::"},
      {"2001:ffff::", "2002::", "2002:ffff::", "2003::"},
      {"3ffe:ffff::", "3fff::", "3fff:fff::", "3fff:1000::"},
      {"3fff:ffff::", "4000::", "ffff:ffff::", nullptr},
  };
  for (const Range& range : kRanges) {
    for (const char* inside : {range.first, range.last}) EXPECT_FALSE(IsPublic(inside)) << inside;
    for (const char* outside : {range.before, range.after})
      EXPECT_TRUE(outside == nullptr || IsPublic(outside)) << outside;
  }
}

TEST(AddressTest, WrappingAPrivateIpv4AddressDoesNotHideIt) {
  for (const char* text :
       {"::ffff:10.0.0.1", "::ffff:a9fe:a9fe", "::10.0.0.1", "::ffff:0:10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1",
        "2002:a00:1::", "2001:0:1:2:3:4:5:6", "2600::5efe:10.0.0.1", "2600::200:5efe:10.0.0.1", "::1", "fc00::1",
        "fd00:ec2::254", "fe80::1", "fec0::1", "ff02::1", "100::1"}) {
    EXPECT_FALSE(IsPublic(text)) << text;
  }
  for (const char* text : {"::ffff:1.0.0.1", "64:ff9b::1.0.0.1"}) EXPECT_TRUE(IsPublic(text)) << text;
}

TEST(AddressTest, OddSpellingsAreOneAddress) {
  for (const char* text :
       {"2130706433", "0x7f000001", "017700000001", "0x7F.1", "0177.0.0.01", "127.1", "::FFFF:7f00:1"}) {
    EXPECT_EQ(Address::Parse(text), Address::Parse("127.0.0.1")) << text;
  }
  for (const char* text : {"", "1.2.3.4.5", "256.0.0.1", "1.2.3.4 x", "face.cafe", "fe80::1%lo"}) {
    EXPECT_EQ(Address::Parse(text), std::nullopt) << text;
  }
}

TEST(AddressRangeTest, CoversOnlyItsOwnFamilyAndPrefix) {
  const auto covers = [](const char* range_text, const char* address_text) {
    const auto range = AddressRange::Parse(range_text);
    const auto address = Address::Parse(address_text);
    return range && address && range->Contains(*address);
  };
  EXPECT_TRUE(covers("10.20.0.0/16", "10.20.255.255"));
  EXPECT_FALSE(covers("10.20.0.0/16", "10.21.0.0"));
  EXPECT_TRUE(covers("fd00::/8", "fdff::1"));
  EXPECT_TRUE(covers("0.0.0.0/0", "10.0.0.1"));
  EXPECT_FALSE(covers("0.0.0.0/0", "::1"));
  EXPECT_FALSE(covers("::/0", "10.0.0.1"));
  for (const char* text : {"10.20/16", "10.0.0.0/33", "10.0.0.0/", "10.0.0.0/-1"})
    EXPECT_FALSE(AddressRange::Parse(text)) << text;
}

}  // namespace
}  // namespace browserd
