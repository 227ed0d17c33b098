#include "engine/page/frame_tree.h"

#include "policy/url.h"

namespace browserd {

FrameTree::FrameTree(const std::string& main_id, const std::shared_ptr<cdp::Channel>& channel, std::string_view script)
    : script_(script) {
  main_ = Place(main_id, "", channel);
}

std::shared_ptr<Frame> FrameTree::Find(const std::string& id) const {
  const auto found = frames_.find(id);
  return found == frames_.end() ? nullptr : found->second;
}

std::shared_ptr<Frame> FrameTree::Place(const std::string& id, const std::string& parent_id,
                                        const std::shared_ptr<cdp::Channel>& channel) {
  const std::shared_ptr<Frame> parent = Find(parent_id);
  std::shared_ptr<Frame>& frame = frames_[id];
  if (!frame) frame = std::make_shared<Frame>(id, parent, channel, script_);
  if (parent) frame->parent_ = parent;
  if (frame->channel_ != channel) {
    frame->channel_ = channel;
    frame->ForgetDocument();
  }
  return frame;
}

void FrameTree::OnEvent(const std::shared_ptr<cdp::Channel>& channel, std::string_view method, const Json& params) {
  if (method == "Page.frameAttached") {
    Place(StringAt(params, "frameId"), StringAt(params, "parentFrameId"), channel);
  } else if (method == "Page.frameNavigated") {
    const auto frame = Place(StringAt(params, "frame", "id"), StringAt(params, "frame", "parentId"), channel);
    frame->ForgetDocument();
    frame->origin_ = OriginOf(StringAt(params, "frame", "securityOrigin"));
    RemoveChildren(*frame);
  } else if (method == "Runtime.executionContextCreated" && FlagAt(params, "context", "auxData", "isDefault")) {
    if (const auto frame = Find(StringAt(params, "context", "auxData", "frameId"))) {
      frame->page_world_ = StringAt(params, "context", "uniqueId");
    }
  } else if (method == "Page.documentOpened") {
    // document.open() drops the script's listeners and the elements that it knew.
    if (const auto frame = Find(StringAt(params, "frame", "id"))) frame->ForgetDocument();
  } else if (method == "Page.frameDetached" && StringAt(params, "reason") != "swap") {
    if (const auto frame = Find(StringAt(params, "frameId")); frame && frame != main_) Remove(frame);
  }
}

void FrameTree::RemoveChildren(const Frame& parent) {
  std::vector<std::shared_ptr<Frame>> children;
  for (const auto& [id, frame] : frames_) {
    if (frame->parent().get() == &parent) children.push_back(frame);
  }
  for (const auto& child : children) Remove(child);
}

void FrameTree::Remove(const std::shared_ptr<Frame>& frame) {
  RemoveChildren(*frame);
  frame->detached_ = true;
  frame->ForgetDocument();
  frames_.erase(frame->id());
}

}  // namespace browserd
