#include <gtest/gtest.h>

#include "tests/fuzz/targets.h"

namespace browserd::fuzz {
namespace {

// A seed that its parser refuses would leave the fuzzer outside the door.
TEST(FuzzTest, EverySeedIsTakenAndKeepsItsProperties) {
  for (const Target& target : AllTargets()) {
    for (const std::string& seed : target.seeds) {
      EXPECT_TRUE(target.check(seed)) << target.name << ": " << seed;
      target.check(seed.substr(0, seed.size() / 2));
    }
  }
}

}  // namespace
}  // namespace browserd::fuzz
