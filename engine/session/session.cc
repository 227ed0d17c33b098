#include "engine/session/session.h"

#include <absl/strings/str_cat.h>

#include "engine/base/random.h"
#include "engine/session/logins.h"
#include "engine/session/memory_watch.h"
#include "engine/session/socket_fence.h"
#include "policy/redaction.h"
#include "policy/text.h"

namespace browserd {
namespace {

// So that a page cannot flood the log.
constexpr int kMaxRefusalsNoted = 200;
constexpr int kMaxNavigationsNoted = 2000;
constexpr Duration kPersonsTime = 5min;

void RedactAll(const Secrets& secrets, Json& json) {
  if (json.is_string()) json = secrets.Redact(AsString(json));
  if (!json.is_structured()) return;
  for (Json& item : json) RedactAll(secrets, item);
}

absl::Status Lost(std::string_view what, std::string_view reason) {
  return Error(code::kSessionLost, absl::StrCat(what, "; open the page again"), reason);
}

}  // namespace

Session::Session(Loop& loop, SessionSpec spec)
    : id_(RandomToken(8)),
      spec_(std::move(spec)),
      life_(loop),
      limits_{profile().idle_limit(), profile().length_limit()},
      opened_at_(loop.Now()),
      last_used_(opened_at_),
      egress_(profile().egress),
      workspace_(spec_.purpose),
      logins_(std::make_shared<Logins>(workspace_)) {
  AlsoHold(profile().settings.confirm_actions());
  to_page_events_ = workspace_.events().Subscribe([this](const PageEvent& event) { OnPageEvent(event); });
}

std::shared_ptr<Session> Session::Start(Loop& loop, SessionSpec spec) {
  auto session = std::make_shared<Session>(loop, std::move(spec));
  loop.Spawn(EnforceLimits(session->life_, session, session->limits_changed_));
  const SessionLimits& limits = session->limits_;
  session->Note("session.opened", {{"engine", Spelling(session->spec_.engine)},
                                   {"by", session->spec_.opened_by},
                                   {"idleSeconds", limits.idle / 1s},
                                   {"maxSeconds", limits.length / 1s}});
  return session;
}

Task<std::shared_ptr<Lease>> Session::AddWindow(const Call& call, Admission::Slot slot, std::shared_ptr<Lease> lease) {
  lease->route().SetRules(egress_);
  lease->route().OnRefusal(
      [&loop = call.loop(), weak = weak_from_this()](const HostPort& server, const absl::Status& why) {
        loop.Post([weak, server, why] {
          const auto self = weak.lock();
          if (!self || ++self->refusals_noted_ > kMaxRefusalsNoted) return;
          self->Note("blocked", {{"host", server.ToString()}, {"code", CodeOf(why)}});
        });
      });
  Subscription on_crash = lease->context().browser().on_end().Subscribe([this, engine = lease->engine()] {
    // It is only being tried, as a fallback.
    if (engine != spec_.engine) return;
    if (engine == v1::ENGINE_CLOUD) return Close("crash", Lost("the browser crashed", cdp::kCrashed));
    Close("disconnected",
          Lost(absl::StrCat("the ", Spelling(spec_.engine), " browser stopped answering"), "disconnected"));
  });
  if (lease->remote() == nullptr) {
    const Subscription on_excess = WatchMemory(call.loop(), *lease, [this] {
      Close("crash", Lost("the page was ended for using too much memory or too many processes", cdp::kCrashed));
    });
    on_crash = std::make_shared<std::pair<Subscription, Subscription>>(on_crash, on_excess);
  }
  if (workspace_.windows().empty()) {
    CO_RETURN_IF_ERROR(
        co_await workspace_.Configure(call, SetupFor(profile().settings, spec_.purpose, lease->user_agent())));
  }
  CO_RETURN_IF_ERROR(co_await workspace_.AddWindow(call, std::move(slot), lease, std::move(on_crash)));
  CO_RETURN_IF_ERROR(co_await FenceSockets(call, *this));
  co_return lease;
}

void Session::MoveTo(const Lease& window) {
  for (const auto& other : workspace_.windows()) {
    if (other.get() != &window) workspace_.DropWindow(*other);
  }
  spec_.engine = window.engine();
}

absl::Status Session::RefuseAfterFallback(std::string_view what) const {
  if (spec_.engine != v1::ENGINE_BROWSER_USE) return absl::OkStatus();
  return Error(code::kUnsupported,
               absl::StrCat("this session has fallen back to Browser-Use, which is never sent ", what,
                            "; use a new session, on a browser with \"fallback\": \"none\""),
               "fallback");
}

absl::Status Session::AddVariable(const std::string& name, const std::string& value) {
  RETURN_IF_ERROR(RefuseAfterFallback("a variable"));
  return secrets_.Add(name, value);
}

void Session::OnPageEvent(const PageEvent& event) {
  if (event.method == "Page.frameNavigated" && StringAt(event.params, "frame", "id") == event.page.id()) {
    if (++pages_visited_ <= kMaxNavigationsNoted) Note("navigation", {{"url", event.page.navigation().url()}});
  } else if (event.method == "Inspector.targetCrashed" && event.channel.get() == &event.page.channel()) {
    const std::shared_ptr<Tab> tab = workspace_.tabs.Of(event.page);
    if (tab == workspace_.tabs.active()) {
      Close("crash", Lost("the page crashed, or was ended for using too much memory", cdp::kCrashed));
    } else if (tab) {
      tab->window->context().browser().Start("Target.closeTarget", {{"targetId", event.page.id()}});
    }
  }
}

Task<> Session::Confine(const Call& call, const RunBounds& bounds) {
  CO_RETURN_IF_ERROR(life_.Check());
  egress_ = profile().egress.NarrowedTo(bounds.covers_resources ? bounds.places : DomainList());
  for (const auto& window : workspace_.windows()) window->route().SetRules(egress_);
  workspace_.interceptor.fence = bounds.places;
  CO_RETURN_IF_ERROR(co_await FenceSockets(call, *this));
  co_return co_await workspace_.Configure(call, workspace_.interceptor.Setup());
}

Job Session::LiftBounds() {
  if (holds_.all().empty() && !workspace_.interceptor.fence.empty())
    std::ignore = co_await Confine(life_.Within(2s), {});
}

void Session::AlsoHold(const google::protobuf::RepeatedField<int>& categories) {
  for (const int category : categories) held_categories_.insert(static_cast<v1::Category>(category));
}

Session::Use Session::MarkInUse() {
  ++uses_;
  return {nullptr, [self = shared_from_this()](void*) {
            --self->uses_;
            self->last_used_ = self->life_.now();
          }};
}

void Session::SetLimits(SessionLimits limits) {
  limits_ = limits;
  limits_changed_->Emit();
}

Instant Session::ends_at() const {
  return std::min(std::max(opened_at_ + limits_.length, awaiting_person_until_),
                  opened_at_ + kMaxSessionMinutes * 1min);
}

Instant Session::AwaitPerson() {
  awaiting_person_until_ = life_.now() + std::max(kPersonsTime, limits_.idle);
  return awaiting_person_until_;
}

void Session::StopAwaitingPerson() {
  if (!holds_.all().empty() || awaiting_person_until_ < life_.now()) return;
  // A session that outlived its length while it waited still gets to do what was approved.
  if (life_.now() >= opened_at_ + limits_.length) limits_.length = ends_at() - opened_at_ + 1min;
  awaiting_person_until_ = {};
  limits_changed_->Emit();
}

// Closes the session if a limit has been reached, and gives the time to look again.
Instant Session::CheckLimits() {
  const Instant now = life_.now();
  for (const Hold& hold : holds_.TakeExpired(now))
    Note("confirm", {{"state", "expired"}, {"target", hold.shown.target()}});
  const Instant idle_at = std::max((uses_ > 0 ? now : last_used_) + limits_.idle, awaiting_person_until_);
  if (now >= ends_at()) Close("length", Lost("the session reached its length limit", "length"));
  if (now >= idle_at) Close("idle", Lost("the session was idle for too long", "idle"));
  return std::min({ends_at(), idle_at, holds_.all().empty() ? Instant::max() : holds_.all().front().expires});
}

Job Session::EnforceLimits(Call life, std::weak_ptr<Session> weak, std::shared_ptr<Signal<>> changed) {
  bool woken = false;
  const Subscription waking = changed->Subscribe([&] { woken = true; });
  while (life.Check().ok() && !weak.expired()) {
    const Instant next = weak.lock()->CheckLimits();
    woken = false;
    std::ignore = co_await life.UntilOr(next, *changed, [&] { return woken; });
  }
}

void Session::Close(std::string_view cause, const absl::Status& why) {
  if (!life_.Check().ok()) return;
  Note("session.closed", {{"cause", cause}, {"ms", Millis(life_.now() - opened_at_)}, {"pages", pages_visited_}});
  for (const auto& window : workspace_.windows()) window->route().Close();
  life_.Cancel(why);
}

void Session::Attribute(const Caller& caller) {
  spec_.channel = caller.channel;
  spec_.traceparent = caller.traceparent;
}

void Session::Note(std::string_view kind, Json fields) const {
  if (!secrets_.empty()) RedactAll(secrets_, fields);
  if (const std::string& url = StringAt(fields, "url"); typed_into_ && !url.empty())
    fields["url"] = url.substr(0, url.find_first_of("?#"));
  fields["session"] = id_;
  NoteFor(spec_, kind, std::move(fields));
}

absl::StatusOr<Url> CheckUrlFor(const SessionSpec& spec, const EgressRules& rules, std::string_view text) {
  absl::StatusOr<Url> url = rules.CheckCallerUrl(text);
  if (absl::IsPermissionDenied(url.status()))
    NoteFor(spec, "blocked", {{"origin", OriginOf(TrimPasted(text))}, {"code", CodeOf(url.status())}});
  return url;
}

void NoteFor(const SessionSpec& spec, std::string_view kind, Json fields) {
  if (spec.journal == nullptr) return;
  for (const auto& [name, value] : fields.items()) {
    if (value.is_string()) value = Shorten(RedactText(Shorten(AsString(value), 8000)), name == "text" ? 4000 : 1000);
  }
  if (!spec.traceparent.empty()) fields["traceparent"] = spec.traceparent;
  fields.update({{"agent", spec.owner.agent},
                 {"user", spec.owner.user},
                 {"sessionKey", spec.key},
                 {"channel", spec.channel},
                 {"browser", spec.profile->settings.name()}});
  spec.journal->Write(kind, std::move(fields));
}

}  // namespace browserd
