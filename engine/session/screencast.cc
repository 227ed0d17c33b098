#include "engine/session/screencast.h"

#include <absl/strings/escaping.h>

namespace browserd {

// Chromium's screencast of the active tab, which a session's Screencasts share.
class Camera {
 public:
  Camera() = default;
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;
  ~Camera() { Stop(); }

  void Follow(Tabs& tabs) {
    to_tabs_ = tabs.changed().Subscribe([this, &tabs] { Aim(tabs); });
    Aim(tabs);
  }

  void AddWish(const Json& params) {
    wishes_.push_back(&params);
    Restart();
  }

  void DropWish(const Json& params) {
    std::erase(wishes_, &params);
    Restart();
  }

  const std::shared_ptr<const Json>& newest() const { return newest_; }
  Signal<>& arrived() { return arrived_; }

 private:
  void Aim(const Tabs& tabs) {
    if (!tabs.active() || tabs.active()->page->main_frame().channel() == channel_) return;
    Stop();
    channel_ = tabs.active()->page->main_frame().channel();
    to_frames_ = channel_->events().Subscribe([this](std::string_view method, const Json& params) {
      if (method == "Page.screencastFrame") OnFrame(params);
    });
    Restart();
  }

  void OnFrame(const Json& frame) {
    channel_->Start("Page.screencastFrameAck", {{"sessionId", At(frame, "sessionId")}});
    // One that was being encoded during a restart has the format from before.
    constexpr std::string_view kPngInBase64 = "iVBOR";
    if (StringAt(frame, "data").starts_with(kPngInBase64) != (StringAt(Params(), "format") == "png")) return;
    newest_ = std::make_shared<const Json>(frame);
    arrived_.Emit();
  }

  Json Params() const {
    if (!wishes_.empty()) return *wishes_.back();
    return {{"format", "jpeg"}, {"quality", 70}, {"maxWidth", 1920}, {"maxHeight", 1920}};
  }

  void Restart() {
    Stop();
    newest_ = nullptr;
    started_ = channel_ != nullptr;
    if (started_) channel_->Start("Page.startScreencast", Params());
  }

  void Stop() {
    if (std::exchange(started_, false)) channel_->Start("Page.stopScreencast");
  }

  std::vector<const Json*> wishes_;
  std::shared_ptr<cdp::Channel> channel_;
  bool started_ = false;
  std::shared_ptr<const Json> newest_;
  Signal<> arrived_;
  Subscription to_tabs_;
  Subscription to_frames_;
};

Screencast::Screencast(const std::shared_ptr<Session>& session, Json params)
    : params_(std::move(params)), camera_(session ? session->workspace().attendance.camera.lock() : nullptr) {
  const bool is_first = !camera_;
  if (is_first) camera_ = std::make_shared<Camera>();
  if (!params_.is_null()) camera_->AddWish(params_);
  if (!is_first || !session) return;
  session->workspace().attendance.camera = camera_;
  camera_->Follow(session->workspace().tabs);
}

Screencast::~Screencast() {
  if (!params_.is_null() && camera_.use_count() > 1) camera_->DropWish(params_);
}

Task<ScreencastFrame> Screencast::Next(const Call& call) {
  CO_RETURN_IF_ERROR(
      co_await call.Until(camera_->arrived(), [this] { return camera_->newest() && camera_->newest() != seen_; }));
  seen_ = camera_->newest();
  const Json& metadata = At(*seen_, "metadata");
  const double zoom = NumberAt(metadata, "pageScaleFactor") > 0 ? NumberAt(metadata, "pageScaleFactor") : 1;
  ScreencastFrame frame{.timestamp = NumberAt(metadata, "timestamp"),
                        .width = NumberAt(metadata, "deviceWidth") / zoom,
                        .height = NumberAt(metadata, "deviceHeight") / zoom};
  absl::Base64Unescape(StringAt(*seen_, "data"), &frame.image);
  co_return frame;
}

}  // namespace browserd
