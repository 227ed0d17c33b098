#include "engine/commands/take_over.h"

#include <absl/strings/ascii.h>

#include <cmath>

#include "engine/session/keeper.h"
#include "engine/session/logins.h"
#include "policy/keys.h"

namespace browserd {
namespace {

// A code's boxes move the focus on at each key, so a short paste is typed.
constexpr size_t kMaxTypedBytes = 32;
constexpr Duration kInputPatience = 500ms;

const v1::LiveInput::Mouse& MouseOf(const v1::LiveInput& input) {
  return input.has_move()   ? input.move()
         : input.has_down() ? input.down()
         : input.has_up()   ? input.up()
                            : input.wheel();
}

}  // namespace

absl::StatusOr<std::unique_ptr<TakeOver>> TakeOver::Begin(std::shared_ptr<Session> session) {
  ASSIGN_OR_RETURN(Subscription claim, session->workspace().attendance.TakeOver());
  return std::make_unique<TakeOver>(std::move(session), std::move(claim));
}

TakeOver::TakeOver(std::shared_ptr<Session> session, Subscription claim)
    : session_(std::move(session)),
      claim_(std::move(claim)),
      began_(session_->life().now()),
      tabs_opened_(session_->workspace().tabs.opened()),
      to_tabs_(session_->workspace().tabs.changed().Subscribe([this] { FollowNewTab(); })) {
  session_->AwaitPerson();
  // The person may log in.
  session_->workspace().may_fall_back = false;
  session_->MarkTypedInto();
  session_->Note("live", {{"state", "taken_over"}});
}

TakeOver::~TakeOver() {
  ReleaseButtons();
  if (!session_->life().Check().ok()) return;
  if (const auto& keeper = session_->logins().keeper) keeper->Touch();
  session_->Note("live", {{"state", "handed_back"}, {"ms", Millis(session_->life().now() - began_)}});
}

// A person expects to see the window that their click opens, such as another site's login.
void TakeOver::FollowNewTab() {
  const Tabs& tabs = session_->workspace().tabs;
  if (std::exchange(tabs_opened_, tabs.opened()) == tabs.opened() || session_->workspace().attendance.acting()) return;
  Show(tabs.all().back());
}

void TakeOver::Show(const std::shared_ptr<Tab>& tab) {
  tab->page->channel().Start("Page.bringToFront");
  session_->workspace().tabs.Activate(tab);
}

void TakeOver::ReleaseButtons() {
  for (const std::string& button : std::exchange(buttons_, {})) {
    devices_->Release(button);
  }
}

Task<> TakeOver::Pass(const Call& call, const v1::LiveInput& input) {
  Workspace& workspace = session_->workspace();
  CO_RETURN_IF_ERROR(
      co_await call.Until(workspace.attendance.changed(), [&] { return !workspace.attendance.acting(); }));
  const Session::Use use = session_->MarkInUse();
  session_->AwaitPerson();
  if (input.has_tab()) {
    CO_ASSIGN_OR_RETURN(const std::shared_ptr<Tab> tab, workspace.tabs.Find(input.tab()));
    Show(tab);
    co_return absl::OkStatus();
  }
  if (!workspace.tabs.active()) co_return Error(code::kNoPage, "the session has no tab");
  if (tab_.lock() != workspace.tabs.active()) {
    ReleaseButtons();
    last_move_.reset();
    tab_ = workspace.tabs.active();
    devices_ = std::make_unique<InputDevices>(workspace.tabs.active()->page->main_frame().channel());
  }
  // A busy page misses moves rather than fall behind.
  if (input.has_move() && last_move_ && !last_move_->arrived()) co_return absl::OkStatus();
  CO_ASSIGN_OR_RETURN(const cdp::Reply reply, Send(input));
  if (input.has_move()) {
    last_move_ = reply;
    co_return absl::OkStatus();
  }
  // Waiting keeps keys behind the click before them. The person sees for themselves what came of it.
  std::ignore = co_await reply.Get(call.Within(kInputPatience));
  co_return absl::OkStatus();
}

absl::StatusOr<cdp::Reply> TakeOver::Send(const v1::LiveInput& input) {
  if (input.input_case() == v1::LiveInput::INPUT_NOT_SET) return Invalid("the input is empty");
  if (input.has_key()) return Press(input.key());
  if (input.has_text()) return Enter(input.text());
  const v1::LiveInput::Mouse& mouse = MouseOf(input);
  if (!std::isfinite(mouse.x() + mouse.y() + mouse.dx() + mouse.dy()))
    return Invalid("the mouse's numbers must be finite");
  const Point before = devices_->position();
  if (input.has_move()) return devices_->Move({mouse.x(), mouse.y()});
  if (before.x != mouse.x() || before.y != mouse.y()) devices_->Move({mouse.x(), mouse.y()});
  if (input.has_wheel()) return devices_->Wheel(mouse.dx(), mouse.dy());
  // The middle button would paste a selection that other sessions share.
  const std::string button = mouse.right() ? "right" : "left";
  const int clicks = std::clamp(mouse.clicks(), 1, 3);
  if (input.has_down()) {
    buttons_.insert(button);
    return devices_->Press(button, clicks);
  }
  buttons_.erase(button);
  return devices_->Release(button, clicks);
}

absl::StatusOr<cdp::Reply> TakeOver::Press(const std::string& chord) {
  const absl::StatusOr<std::vector<Key>> keys = ParseChord(chord);
  if (!keys.ok()) return Invalid("that is not a key or chord such as Enter, a or Control+a");
  unsigned modifiers = 0;
  for (const Key& key : *keys) modifiers |= key.modifier;
  if (ShortcutOf(keys->back(), modifiers) != Shortcut::kNone) {
    return Error(code::kUnsupported, "the page's clipboard cannot be used here; paste from your own");
  }
  cdp::Reply last;
  for (const Key& key : *keys) devices_->KeyDown(key);
  for (const Key& key : std::views::reverse(*keys)) last = devices_->KeyUp(key);
  return last;
}

cdp::Reply TakeOver::Enter(const std::string& text) {
  if (text.empty() || text.size() > kMaxTypedBytes || !std::ranges::all_of(text, absl::ascii_isprint))
    return devices_->Insert(text);
  cdp::Reply last;
  for (const char& character : text) last = devices_->TapAlone(KeyForCharacter({&character, 1}));
  return last;
}

Task<> AwaitHandBack(const Call& call, Session& session) {
  Attendance& attendance = session.workspace().attendance;
  if (!attendance.taken_over()) co_return absl::OkStatus();
  // Closing a session ends its viewers, who hand back.
  const absl::Status waited = co_await call.Until(attendance.changed(), [&] { return !attendance.taken_over(); });
  if (!Is(waited, code::kTimeout)) co_return waited;
  co_return Error(code::kTimeout, "a person has taken this session over in the live view, and has not handed it back",
                  kPersonInControl);
}

}  // namespace browserd
