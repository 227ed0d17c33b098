#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <string>

#include "engine/cdp/transport.h"
#include "policy/json.h"

namespace browserd {

// CDP to a browser, with its answers left as they are and in their order, which cdp::Connection does not keep.
class Wire {
 public:
  // Gets the whole message, with its `result` or `error`.
  using OnAnswer = std::move_only_function<void(Json)>;

  explicit Wire(std::shared_ptr<cdp::Transport> transport) : transport_(std::move(transport)) {}

  // `session` is empty for the browser itself.
  void Send(const std::string& session, std::string_view method, Json params = Json::object(),
            OnAnswer on_answer = nullptr);

  // Hands an answer to whoever waits for it.
  void Answer(Json message);

  // Chromium never answers what was pending on a session that has ended.
  void Forget(const std::string& session);

  // Whether so much is unanswered that no more should be sent.
  bool congested() const;

 private:
  struct Pending {
    std::string session;
    size_t bytes = 0;
    OnAnswer on_answer;
  };

  std::shared_ptr<cdp::Transport> transport_;
  absl::flat_hash_map<int, Pending> pending_;
  size_t pending_bytes_ = 0;
  int last_id_ = 0;
};

}  // namespace browserd
