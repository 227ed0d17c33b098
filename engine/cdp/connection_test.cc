#include "engine/cdp/connection.h"

#include <sys/socket.h>

#include "engine/cdp/pipe_transport.h"
#include "tests/support/loop_test.h"

namespace browserd::testing {
namespace {

// Plays the browser's end of a real pipe.
class ConnectionTest : public LoopTest {
 protected:
  ConnectionTest() {
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
    connection = cdp::Connection::Open(loop, cdp::MakePipeTransport(loop, ends[0]));
    page = connection->Attach("P");
  }
  ~ConnectionTest() override { HangUp(); }

  // "$" stands for the NUL that ends a message.
  void Say(std::string bytes) {
    std::ranges::replace(bytes, '$', '\0');
    ASSERT_EQ(write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
    Settle();
  }
  void HangUp() {
    close(std::exchange(ends[1], -1));
    Settle();
  }

  std::array<int, 2> ends{};
  std::shared_ptr<cdp::Connection> connection;
  std::shared_ptr<cdp::Channel> page;
  const Call call{loop, 1min};
};

TEST_F(ConnectionTest, MatchesRepliesThatComeSplitJoinedAndOutOfOrder) {
  const auto first = Start(page->Send(call, "A"));
  const auto second = Start(page->Send(call, "B"));
  Say(R"(garbage${"sessionId":"P","id":2,"error":{"code":-32601}}${"sessionId":"P","id":1,"res)");
  EXPECT_THAT(second.get(), HasCode("unsupported"));
  EXPECT_FALSE(first.done());
  Say(R"(ult":{"n":1}}$)");
  EXPECT_THAT(first.get().value_or(Json()), Has(R"({"n": 1})"));
}

TEST_F(ConnectionTest, ALateReplyToACallThatGaveUpIsDropped) {
  const auto abandoned = Start(page->Send(call, "A"));
  Skip(1min);
  EXPECT_THAT(abandoned.get(), HasCode("timeout"));
  const Call later(loop);
  const auto next = Start(page->Send(later, "B"));
  Say(R"({"sessionId":"P","id":1,"result":{}}$)");
  EXPECT_FALSE(next.done());
  Say(R"({"sessionId":"P","id":2,"result":{}}$)");
  EXPECT_TRUE(next.get().ok());
}

TEST_F(ConnectionTest, ACrashFailsOnlyItsOwnTarget) {
  const auto on_page = Start(page->Send(call, "A"));
  const auto on_browser = Start(connection->browser()->Send(call, "B"));
  Say(R"({"sessionId":"P","method":"Inspector.targetCrashed"}$)");
  EXPECT_EQ(ReasonOf(on_page.get().status()), "crashed");
  EXPECT_EQ(ReasonOf(Start(page->Send(call, "C")).get().status()), "crashed");
  EXPECT_FALSE(on_browser.done());
  HangUp();
  EXPECT_EQ(ReasonOf(on_browser.get().status()), "crashed");
}

}  // namespace
}  // namespace browserd::testing
