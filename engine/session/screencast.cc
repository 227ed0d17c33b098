#include "engine/session/screencast.h"

#include <absl/strings/escaping.h>

#include "engine/session/logins.h"

namespace browserd {
namespace {

// Searching a page is work for it. This is also time enough for a frame that is being encoded to arrive.
constexpr Duration kSearchInterval = 100ms;

ScreencastFrame DecodeFrame(const Json& event) {
  const Json& metadata = At(event, "metadata");
  const double zoom = NumberAt(metadata, "pageScaleFactor") > 0 ? NumberAt(metadata, "pageScaleFactor") : 1;
  ScreencastFrame frame{.timestamp = NumberAt(metadata, "timestamp"),
                        .width = NumberAt(metadata, "deviceWidth") / zoom,
                        .height = NumberAt(metadata, "deviceHeight") / zoom};
  absl::Base64Unescape(StringAt(event, "data"), &frame.image);
  return frame;
}

}  // namespace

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

  // Gives a new frame even if the page has not changed.
  void Restart() {
    Stop();
    newest_ = nullptr;
    started_ = channel_ != nullptr;
    if (started_) channel_->Start("Page.startScreencast", Params());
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

Screencast::Screencast(const std::shared_ptr<Session>& session, Hiding hiding, Json params)
    : session_(session),
      hiding_(hiding),
      params_(std::move(params)),
      camera_(session ? session->workspace().attendance.camera.lock() : nullptr) {
  const bool is_first = !camera_;
  if (is_first) camera_ = std::make_shared<Camera>();
  if (!params_.is_null()) camera_->AddWish(params_);
  if (!session) return;
  const auto disturb = [this] { undisturbed_ = false; };
  to_disturbances_ = {session->workspace().attendance.changed().Subscribe(disturb),
                      session->workspace().tabs.changed().Subscribe(disturb)};
  if (!is_first) return;
  session->workspace().attendance.camera = camera_;
  camera_->Follow(session->workspace().tabs);
}

Screencast::~Screencast() {
  if (!params_.is_null() && camera_.use_count() > 1) camera_->DropWish(params_);
}

bool Screencast::HasSecrets() const {
  const std::shared_ptr<Session> session = session_.lock();
  return !session || !session->logins().password_masks().empty() ||
         (hiding_ == Hiding::kPasswordsAndVariables && !session->secrets().empty());
}

asio::awaitable<Screencast::Sight> Screencast::Look(const Call& call) const {
  const std::shared_ptr<Session> session = session_.lock();
  const std::shared_ptr<Tab> tab = session ? session->workspace().tabs.active() : nullptr;
  if (!tab) co_return Sight::kUnknown;
  for (const auto& [id, frame] : std::map(tab->page->frames().all())) {
    if (session->workspace().attendance.acting()) co_return Sight::kUnknown;
    const absl::StatusOr<Json> text = co_await frame->Run(call, "legibleText");
    if (!text.ok()) co_return Sight::kUnknown;
    std::string masked = session->logins().password_masks().Redact(AsString(*text));
    if (hiding_ == Hiding::kPasswordsAndVariables) masked = session->secrets().Redact(std::move(masked));
    if (masked != AsString(*text)) co_return Sight::kSecret;
  }
  co_return session->workspace().attendance.acting() ? Sight::kUnknown : Sight::kClear;
}

// With secrets, a frame counts only if it was taken between two looks that found none.
Task<ScreencastFrame> Screencast::Next(const Call& call) {
  while (true) {
    if (HasSecrets()) CO_RETURN_IF_ERROR(co_await call.Sleep(kSearchInterval));
    if (HasSecrets() && !undisturbed_) {
      const Sight sight = co_await Look(call);
      if (sight == Sight::kSecret && !std::exchange(withholding_, true)) co_return ScreencastFrame{.withheld = true};
      if (sight != Sight::kClear) continue;
      undisturbed_ = true;
      CO_RETURN_IF_ERROR(co_await call.Sleep(kSearchInterval));
      camera_->Restart();
    }
    CO_RETURN_IF_ERROR(
        co_await call.Until(camera_->arrived(), [this] { return camera_->newest() && camera_->newest() != seen_; }));
    seen_ = camera_->newest();
    if (!HasSecrets() || (co_await Look(call) == Sight::kClear && undisturbed_)) break;
    undisturbed_ = false;
  }
  withholding_ = false;
  co_return DecodeFrame(*seen_);
}

}  // namespace browserd
