#include "engine/session/session.h"

#include "tests/support/loop_test.h"

namespace browserd::testing {
namespace {

class SessionLimitsTest : public LoopTest {
 protected:
  SessionLimitsTest() { Settle(); }
  ~SessionLimitsTest() override {
    session->Close("done", absl::CancelledError());
    Settle();
  }

  std::string Ending() const { return ReasonOf(session->life().Check()); }

  const std::shared_ptr<Session> session =
      Session::Start(loop, {.profile = std::make_shared<BrowserProfile>(BrowserProfile::From({}, {}, "").value())});
};

TEST_F(SessionLimitsTest, IdleTimeCountsFromTheLastUse) {
  Skip(100s);
  std::ignore = session->MarkInUse();
  Skip(100s);
  EXPECT_EQ(Ending(), "");
  Skip(21s);
  EXPECT_EQ(Ending(), "idle");
}

TEST_F(SessionLimitsTest, TheLengthLimitEndsEvenASessionInUse) {
  const Session::Use use = session->MarkInUse();
  Skip(9min);
  EXPECT_EQ(Ending(), "");
  Skip(61s);
  EXPECT_THAT(session->life().Check(), HasCode("session_lost"));
  EXPECT_EQ(Ending(), "length");
}

TEST_F(SessionLimitsTest, APersonGetsFiveMinutesButNeverPastAnHour) {
  for (int minutes = 4; minutes < 60; minutes += 4) {
    session->AwaitPerson();
    Skip(4min);
    ASSERT_EQ(Ending(), "") << minutes;
  }
  session->AwaitPerson();
  Skip(4min + 1s);
  EXPECT_EQ(Ending(), "length");
}

TEST_F(SessionLimitsTest, AHoldExpires) {
  const Session::Use use = session->MarkInUse();
  Hold hold{.expires = session->AwaitPerson()};
  hold.shown.set_confirmation_id("c");
  session->holds().Add(hold);
  Skip(5min + 1s);
  EXPECT_THAT(session->holds().Take("c", loop.Now()), HasCode("invalid_argument"));
}

}  // namespace
}  // namespace browserd::testing
