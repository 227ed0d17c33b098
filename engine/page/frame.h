#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/base/call.h"
#include "engine/cdp/connection.h"
#include "policy/json.h"

namespace browserd {

// The reason of an `engine_error` when a frame's document went away under a call.
inline constexpr std::string_view kNavigated = "navigated";

// One frame, and our script in its current document. The script runs in an isolated world, where the page can neither
// see it nor replace the built-ins it uses.
class Frame {
 public:
  Frame(std::string id, std::weak_ptr<Frame> parent, std::shared_ptr<cdp::Channel> channel, std::string_view script)
      : id_(std::move(id)), parent_(std::move(parent)), channel_(std::move(channel)), script_(script) {}

  const std::string& id() const { return id_; }
  std::shared_ptr<Frame> parent() const { return parent_.lock(); }
  const std::shared_ptr<cdp::Channel>& channel() const { return channel_; }
  bool detached() const { return detached_; }

  // Changes whenever the frame gets another document.
  int document() const { return document_; }

  // The id of the document's own script world; empty until there is one. Known only where the Runtime domain is on.
  const std::string& page_world() const { return page_world_; }

  // The id of the world that our script runs in, which is unique only on the frame's channel.
  int world() const { return world_; }

  const std::string& origin() const { return origin_; }

  // Turns the protocol's ways of saying that `document` has gone into reason `navigated`.
  absl::Status Explain(const absl::Status& failure, int document) const;

  // Calls one of the script's functions, if the script is there, without waiting.
  void Tell(std::string_view function);

  // Puts the script into the document now, so that a later Run() need not wait for it.
  Task<> Prepare(const Call& call);

  // Calls one of the script's functions with one JSON argument, followed by any of Chromium's remote objects.
  Task<Json> Run(const Call& call, std::string_view function, Json argument = Json::object(),
                 std::vector<std::string> objects = {});

  // The same, but gives the id of the resulting remote object; empty for null.
  Task<std::string> RunForObject(const Call& call, std::string_view function, Json argument = Json::object());

  // Remote objects in the script's world for those of the nodes that still exist.
  Task<std::vector<std::string>> ObjectsOf(const Call& call, const std::vector<int>& backend_node_ids);

  // Frees the remote objects that the two functions above made.
  void ReleaseObjects();

  // Waits until the document changes, or a moment has passed, for a caller that then looks again.
  Task<> AwaitChange(const Call& call);

  // Waits until the document has drawn a frame, so that what waits for one has run.
  Task<> AwaitDrawn(const Call& call);

  // Waits, briefly, until the document has done the work that it has waiting.
  Task<> AwaitIdle(const Call& call);

 private:
  friend class FrameTree;
  void ForgetDocument();
  Task<Json> Invoke(const Call& call, std::string_view entry, Json arguments);
  Task<> RunBriefly(const Call& call, std::string_view function, Duration limit);

  std::string id_;
  std::weak_ptr<Frame> parent_;
  std::shared_ptr<cdp::Channel> channel_;
  std::string_view script_;
  bool detached_ = false;
  int document_ = 0;
  int world_ = 0;
  std::string library_;
  std::string page_world_;
  std::string origin_ = "null";
};

}  // namespace browserd
