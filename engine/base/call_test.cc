#include "engine/base/call.h"

#include "tests/support/loop_test.h"

namespace browserd::testing {
namespace {

using CallTest = LoopTest;

TEST_F(CallTest, AChildNeverOutlastsItsParent) {
  const Call child = Call(loop, 1min).Within(60min);
  const auto sleep = Start(child.Sleep(30min));
  Skip(50s);
  EXPECT_FALSE(sleep.done());
  Skip(10s);
  EXPECT_THAT(sleep.get(), HasCode("timeout"));
}

TEST_F(CallTest, CancellationRunsDownButNotUp) {
  const Call root(loop);
  const Call first = root.Branch();
  const Call grandchild = root.Branch().Branch();
  const auto first_sleep = Start(first.Sleep(1min));
  const auto other_sleep = Start(grandchild.Sleep(1min));
  first.Cancel(Error(code::kCallCancelled, "alone"));
  Settle();
  EXPECT_THAT(first_sleep.get(), HasCode("cancelled"));
  EXPECT_FALSE(other_sleep.done());
  root.Cancel(Error(code::kShuttingDown, "all"));
  Settle();
  EXPECT_THAT(other_sleep.get(), HasCode("BROWSER_UNAVAILABLE"));
  EXPECT_THAT(first.Check(), HasCode("cancelled"));
  EXPECT_THAT(root.Branch().Check(), HasCode("BROWSER_UNAVAILABLE"));
}

}  // namespace
}  // namespace browserd::testing
