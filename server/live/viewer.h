#pragma once

#include <deque>
#include <memory>

#include "browserd/v1/live.pb.h"
#include "engine/commands/dispatcher.h"
#include "engine/commands/take_over.h"
#include "server/rpc/stream.h"

namespace browserd::live {

// One Watch stream. It holds its session weakly, so that a viewer who stops reading keeps no browser open.
class Viewer {
 public:
  // `call` is the stream's own, which is cancelled when the session ends.
  Viewer(Call call, Caller caller, RpcStream& stream, Dispatcher& dispatcher, const std::shared_ptr<Session>& session,
         bool paced);

  // A viewer who is far behind misses the oldest.
  void AddRow(v1::LogRow row);
  // Before Run(). Oldest first; the last ones may have been added already.
  void AddEarlierRows(std::vector<v1::LogRow> rows);

  // Until the call or the session ends, which is then the failure.
  Task<> Run();

 private:
  Job EndWith(Task<> work);
  Task<> ReadRequests();
  Task<> Handle(const v1::WatchRequest& request);
  Task<> AnswerHolds();
  Task<> SendFrames();
  Task<> SendNews();
  Task<> FollowTitle();
  void GatherNews();
  v1::LiveState StateOf(Session& session) const;
  void Queue(v1::WatchEvent event);
  void Report(const absl::Status& failure);
  void Wake();

  Call call_;
  Caller caller_;
  RpcStream& stream_;
  Dispatcher& dispatcher_;
  std::weak_ptr<Session> session_;
  bool paced_;
  int frames_unseen_ = 0;
  std::unique_ptr<TakeOver> take_over_;
  std::deque<v1::CommandRequest> answers_;
  std::deque<v1::WatchEvent> news_;
  std::string title_;
  std::string state_sent_;
  size_t steps_sent_ = 0;
  bool woken_ = false;
  Signal<> changed_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace browserd::live
