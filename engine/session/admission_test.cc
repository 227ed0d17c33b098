#include "engine/session/admission.h"

#include "tests/support/loop_test.h"

namespace browserd::testing {
namespace {

class AdmissionTest : public LoopTest {
 protected:
  Admission admission{{.max_sessions = 2, .max_queue = 2, .queue_timeout = 10s}};
  const Call call{loop};
  const std::string greedy = "greedy";
  const std::string modest = "modest";
};

TEST_F(AdmissionTest, AFloodingAgentNeitherFillsTheQueueNorGoesFirst) {
  const auto first = Start(admission.Enter(call, greedy));
  const auto second = Start(admission.Enter(call, greedy));
  const auto third = Start(admission.Enter(call, greedy));
  const auto fourth = Start(admission.Enter(call, greedy));
  EXPECT_THAT(Start(admission.Enter(call, greedy)).get(), HasCode("session_cap"));

  const auto newcomer = Start(admission.Enter(call, modest));
  EXPECT_THAT(fourth.get(), HasCode("session_cap"));
  first.value->reset();
  Settle();
  EXPECT_TRUE(newcomer.get().ok());
  EXPECT_FALSE(third.done());
  Skip(10s);
  EXPECT_THAT(third.get(), HasCode("session_cap"));
}

TEST_F(AdmissionTest, AWaiterKeepsHalfOfItsTimeForTheWork) {
  const auto first = Start(admission.Enter(call, greedy));
  const auto second = Start(admission.Enter(call, greedy));
  const Call hurried = call.Within(4s);
  const auto waiter = Start(admission.Enter(hurried, modest));
  Skip(1s);
  EXPECT_FALSE(waiter.done());
  Skip(1s);
  EXPECT_THAT(waiter.get(), HasCode("session_cap"));
}

TEST_F(AdmissionTest, ACancelledWaiterTakesNoSlot) {
  const auto first = Start(admission.Enter(call, greedy));
  const auto second = Start(admission.Enter(call, greedy));
  const Call leaving = call.Branch();
  const auto waiter = Start(admission.Enter(leaving, modest));
  leaving.Cancel(Error(code::kCallCancelled, "gone"));
  first.value->reset();
  Settle();
  EXPECT_THAT(waiter.get(), HasCode("cancelled"));
  EXPECT_EQ(admission.free(), 1);
}

}  // namespace
}  // namespace browserd::testing
