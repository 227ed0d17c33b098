#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/call.h"
#include "engine/cdp/transport.h"
#include "policy/json.h"

namespace browserd::cdp {

// Reasons of `engine_error` that come from the protocol.
inline constexpr std::string_view kCrashed = "crashed";
inline constexpr std::string_view kTargetClosed = "target_closed";
inline constexpr std::string_view kRefused = "protocol";

class Channel;

// The answer to a command that has been sent.
class Reply {
 public:
  // Gives the result away, so call it once.
  Task<Json> Get(const Call& call) const;

  bool arrived() const { return state_->result.has_value(); }
  // Null until it has arrived, and if it is a failure.
  Json Peek() const { return state_->result.value_or(Json()).value_or(Json()); }
  Signal<>& on_arrival() const { return state_->arrived; }

 private:
  friend class Channel;
  struct State {
    std::optional<absl::StatusOr<Json>> result;
    Signal<> arrived;
    std::string method;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

// Waits for all the replies, and gives the first failure.
Task<> AllOf(const Call& call, const std::vector<Reply>& replies);

// The bytes under `key` in an answer that says whether they are base64.
std::string BytesAt(const Json& answer, std::string_view key);

// Reads one of the protocol's streams to its end, and closes it. Fails as soon as `fits` refuses the size so far.
Task<std::string> ReadStream(const Call& call, Channel& channel, const std::string& handle,
                             absl::FunctionRef<absl::Status(int64_t)> fits);

// One CDP session: the browser's own, or that of a page or frame. When its target crashes or goes away, every pending
// and later command fails.
class Channel {
 public:
  Channel(std::shared_ptr<Transport> transport, std::string id)
      : transport_(std::move(transport)), id_(std::move(id)) {}

  // Sends now, so that several commands can share one round trip. The reply may be dropped.
  Reply Start(std::string_view method, Json params = Json::object());

  Task<Json> Send(const Call& call, std::string_view method, Json params = Json::object());

  Signal<std::string_view, const Json&>& events() { return events_; }
  Signal<>& on_end() { return on_end_; }

  // OK while the target lives.
  const absl::Status& ended() const { return ended_; }
  const std::string& id() const { return id_; }

 private:
  friend class Connection;
  void Answer(Json message);
  void End(const absl::Status& why);

  std::shared_ptr<Transport> transport_;
  std::string id_;
  int last_command_ = 0;
  absl::flat_hash_map<int, std::weak_ptr<Reply::State>> pending_;
  Signal<std::string_view, const Json&> events_;
  Signal<> on_end_;
  absl::Status ended_;
};

// Routes one browser's messages to its channels until the transport ends.
class Connection {
 public:
  static std::shared_ptr<Connection> Open(Loop& loop, std::shared_ptr<Transport> transport);

  const std::shared_ptr<Channel>& browser() const { return browser_; }

  // The channel of a session that Chromium has just announced. Take it within that event, or early events are lost.
  std::shared_ptr<Channel> Attach(const std::string& session_id);

  // Null unless somebody has taken that session's channel and still holds it.
  std::shared_ptr<Channel> Find(const std::string& session_id) const;

  void Close() { transport_->Close(); }

 private:
  static Job Listen(Loop& loop, std::shared_ptr<Connection> self);
  void Route(Json message);

  std::shared_ptr<Transport> transport_;
  std::shared_ptr<Channel> browser_;
  absl::flat_hash_map<std::string, std::weak_ptr<Channel>> channels_;
};

}  // namespace browserd::cdp
