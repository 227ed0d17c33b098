#include "engine/session/screencast.h"

#include <absl/strings/escaping.h>

namespace browserd {

Screencast::Screencast(const std::shared_ptr<Session>& session, Json params) : params_(std::move(params)) {
  if (!session) return;
  Tabs& tabs = session->workspace().tabs;
  to_tabs_ = tabs.changed().Subscribe([this, &tabs] { Follow(tabs); });
  Follow(tabs);
}

Screencast::~Screencast() { Leave(); }

void Screencast::Leave() {
  if (channel_) channel_->Start("Page.stopScreencast");
}

void Screencast::Follow(const Tabs& tabs) {
  if (!tabs.active() || tabs.active()->page->main_frame().channel() == channel_) return;
  Leave();
  channel_ = tabs.active()->page->main_frame().channel();
  to_frames_ = channel_->events().Subscribe([this](std::string_view method, const Json& params) {
    if (method != "Page.screencastFrame") return;
    channel_->Start("Page.screencastFrameAck", {{"sessionId", At(params, "sessionId")}});
    newest_ = params;
    arrived_.Emit();
  });
  channel_->Start("Page.startScreencast", params_);
}

Task<ScreencastFrame> Screencast::Next(const Call& call) {
  CO_RETURN_IF_ERROR(co_await call.Until(arrived_, [this] { return !newest_.is_null(); }));
  const Json event = std::exchange(newest_, nullptr);
  ScreencastFrame frame{.timestamp = NumberAt(event, "metadata", "timestamp")};
  absl::Base64Unescape(StringAt(event, "data"), &frame.image);
  co_return frame;
}

}  // namespace browserd
