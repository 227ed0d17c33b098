#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/page/frame.h"

namespace browserd {

// Follows a page's frames as they come, go, navigate and move between processes.
class FrameTree {
 public:
  FrameTree(const std::string& main_id, const std::shared_ptr<cdp::Channel>& channel, std::string_view script);

  const std::shared_ptr<Frame>& main() const { return main_; }

  // Null for an unknown or removed frame.
  std::shared_ptr<Frame> Find(const std::string& id) const;

  // Notes that a frame is now served by `channel`.
  std::shared_ptr<Frame> Place(const std::string& id, const std::string& parent_id,
                               const std::shared_ptr<cdp::Channel>& channel);

  void OnEvent(const std::shared_ptr<cdp::Channel>& channel, std::string_view method, const Json& params);

  const std::map<std::string, std::shared_ptr<Frame>>& all() const { return frames_; }

 private:
  void RemoveChildren(const Frame& parent);
  void Remove(const std::shared_ptr<Frame>& frame);

  std::string_view script_;
  std::shared_ptr<Frame> main_;
  std::map<std::string, std::shared_ptr<Frame>> frames_;
};

}  // namespace browserd
