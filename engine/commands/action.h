#pragma once

#include <memory>
#include <string>

#include "engine/commands/scope.h"
#include "policy/approval.h"

namespace browserd {

// One input: checked and cleared before it is sent, watched as it lands, and checked after. The devices are reached
// only through it, so that no handler can skip approval.
class Action {
 public:
  Action(Scope& scope, Input input);
  Action(const Action&) = delete;
  Action& operator=(const Action&) = delete;
  ~Action();

  // Waits until the element can take the input. `request` and the result are those of the script's `aim`.
  Task<Json> AimAt(const Locator& locator, Json request);

  // One try of the same.
  Task<Json> TryAimAt(const Locator& locator, Json request);

  // For input that goes to whatever is at a point, or without one to whatever has the focus. Gives its description.
  Task<Json> AimAtWhatever(std::optional<Point> point = std::nullopt);

  // The same when nothing needs to be known of it, which spares a round trip unless the session holds actions.
  Task<> AimBlindly(std::optional<Point> point = std::nullopt);

  // Only after aiming has succeeded.
  InputDevices& devices() const;
  Point point() const { return point_; }
  const std::shared_ptr<Frame>& frame() const { return frame_; }

  // Waits for an event's reply. A page that goes away meanwhile has had the input.
  Task<> Await(const cdp::Reply& reply) const;

  // Ends the watch and gives what it saw, with the element's "held", "chosen" or "checked" state if `report` names
  // one. Null if the document has gone or is going.
  Task<Json> Finish(std::string_view report = "");

 private:
  bool holds_actions() const;
  Task<> WatchOtherFrames(const Json& aimed);

  Scope& scope_;
  Input input_;
  std::shared_ptr<Frame> frame_;
  Point point_;
  std::string cleared_;
  // Even a hover can make a page send its form.
  bool may_submit_;
  bool watching_ = false;
  bool watching_main_ = false;
};

}  // namespace browserd
