#pragma once

#include <memory>
#include <string>

#include "engine/page/locator.h"
#include "policy/keys.h"

namespace browserd {

// A tab's mouse and keyboard, which send trusted events and remember what is held down. Each method sends at once and
// gives the reply to its last event, so that a whole gesture takes one round trip.
class InputDevices {
 public:
  explicit InputDevices(std::shared_ptr<cdp::Channel> channel) : channel_(std::move(channel)) {}

  Point position() const { return position_; }
  unsigned modifiers() const { return modifiers_; }

  // A button is "left", "right" or "middle".
  cdp::Reply Move(Point to);
  cdp::Reply Press(const std::string& button, int click_count = 1);
  cdp::Reply Release(const std::string& button, int click_count = 1);
  cdp::Reply Click(Point at, const std::string& button = "left", int click_count = 1);
  cdp::Reply Wheel(double dx, double dy);

  cdp::Reply KeyDown(const Key& key);
  cdp::Reply KeyUp(const Key& key);
  // Presses and releases a key as if no modifier were down, so that typed text can be no shortcut.
  cdp::Reply TapAlone(const Key& key);
  cdp::Reply Insert(std::string_view text);

 private:
  cdp::Reply SendMouse(std::string_view type, Json event);
  cdp::Reply SendKey(bool down, const Key& key);

  std::shared_ptr<cdp::Channel> channel_;
  Point position_;
  unsigned buttons_ = 0;
  unsigned modifiers_ = 0;
};

enum class Shortcut : uint8_t { kNone, kCopy, kCut, kPaste };

// Chromium's own handling of these would use a clipboard that other sessions share, so they are never sent.
Shortcut ShortcutOf(const Key& key, unsigned modifiers);

}  // namespace browserd
