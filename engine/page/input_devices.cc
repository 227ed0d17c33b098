#include "engine/page/input_devices.h"

namespace browserd {
namespace {

unsigned BitOf(std::string_view button) { return button == "left" ? 1 : button == "right" ? 2 : 4; }

}  // namespace

cdp::Reply InputDevices::SendMouse(std::string_view type, Json event) {
  event.update(
      {{"type", type}, {"x", position_.x}, {"y", position_.y}, {"buttons", buttons_}, {"modifiers", modifiers_}});
  if (buttons_ != 0) event["force"] = 0.5;
  return channel_->Start("Input.dispatchMouseEvent", std::move(event));
}

cdp::Reply InputDevices::Move(Point to) {
  position_ = to;
  return SendMouse("mouseMoved", {{"button", (buttons_ & BitOf("left")) != 0 ? "left" : "none"}});
}

cdp::Reply InputDevices::Press(const std::string& button, int click_count) {
  buttons_ |= BitOf(button);
  return SendMouse("mousePressed", {{"button", button}, {"clickCount", click_count}});
}

cdp::Reply InputDevices::Release(const std::string& button, int click_count) {
  buttons_ &= ~BitOf(button);
  return SendMouse("mouseReleased", {{"button", button}, {"clickCount", click_count}});
}

cdp::Reply InputDevices::Click(Point at, const std::string& button, int click_count) {
  cdp::Reply last = Move(at);
  for (int count = 1; count <= click_count; ++count) {
    Press(button, count);
    last = Release(button, count);
  }
  return last;
}

cdp::Reply InputDevices::Wheel(double dx, double dy) {
  return SendMouse("mouseWheel", {{"deltaX", dx}, {"deltaY", dy}});
}

cdp::Reply InputDevices::SendKey(bool down, const Key& key) {
  const Key sent = (modifiers_ & kShift) != 0 ? Shifted(key) : key;
  const bool types = down && !sent.text.empty() && (modifiers_ & ~kShift) == 0;
  Json event = {{"type", !down   ? "keyUp"
                         : types ? "keyDown"
                                 : "rawKeyDown"},
                {"key", sent.name},
                {"code", sent.code},
                {"windowsVirtualKeyCode", sent.key_code},
                {"modifiers", modifiers_ | (sent.shifted && modifiers_ == 0 ? kShift : 0)}};
  if (types) event.update({{"text", sent.text}, {"unmodifiedText", sent.text}});
  return channel_->Start("Input.dispatchKeyEvent", std::move(event));
}

cdp::Reply InputDevices::KeyDown(const Key& key) {
  modifiers_ |= key.modifier;
  return SendKey(true, key);
}

cdp::Reply InputDevices::KeyUp(const Key& key) {
  modifiers_ &= ~key.modifier;
  return SendKey(false, key);
}

cdp::Reply InputDevices::TapAlone(const Key& key) {
  const unsigned held = std::exchange(modifiers_, 0);
  SendKey(true, key);
  cdp::Reply reply = SendKey(false, key);
  modifiers_ = held;
  return reply;
}

cdp::Reply InputDevices::Insert(std::string_view text) { return channel_->Start("Input.insertText", {{"text", text}}); }

Shortcut ShortcutOf(const Key& key, unsigned modifiers) {
  const bool control = (modifiers & (kControl | kMeta)) != 0;
  const bool shift = (modifiers & kShift) != 0;
  if ((control && key.code == "KeyV") || (shift && key.code == "Insert")) return Shortcut::kPaste;
  if (control && (key.code == "KeyC" || key.code == "Insert")) return Shortcut::kCopy;
  return (control && key.code == "KeyX") || (shift && !control && key.code == "Delete") ? Shortcut::kCut
                                                                                        : Shortcut::kNone;
}

}  // namespace browserd
