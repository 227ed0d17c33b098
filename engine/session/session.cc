#include "engine/session/session.h"

#include <absl/strings/str_cat.h>

#include "engine/base/log.h"
#include "engine/base/random.h"
#include "policy/redaction.h"
#include "policy/text.h"

namespace browserd {
namespace {

// So that a page cannot flood the log.
constexpr int kMaxRefusalsNoted = 200;

}  // namespace

Session::Session(Loop& loop, SessionSpec spec, Admission::Slot slot)
    : id_(RandomToken(8)),
      spec_(std::move(spec)),
      life_(loop),
      opened_at_(loop.Now()),
      last_used_(opened_at_),
      slot_(std::move(slot)) {}

Task<> Session::Begin(const Call& call, std::unique_ptr<Lease> lease) {
  lease_ = std::move(lease);
  lease_->route().SetRules(profile().egress);
  lease_->route().OnRefusal(
      [&loop = call.loop(), weak = weak_from_this()](const HostPort& server, const absl::Status& why) {
        loop.Post([weak, server, why] {
          const auto self = weak.lock();
          if (!self || ++self->refusals_noted_ > kMaxRefusalsNoted) return;
          self->Note("blocked", {{"host", server.ToString()}, {"code", CodeOf(why)}});
        });
      });
  Context& context = lease_->context();
  subscriptions_.push_back(context.events().Subscribe([this](const PageEvent& event) { OnPageEvent(event); }));
  call.loop().Spawn(EnforceLimits(life_, weak_from_this()));
  Note("session.opened", {{"engine", "cloud"},
                          {"idleSeconds", profile().idle_limit().count()},
                          {"maxSeconds", profile().length_limit().count()}});
  co_return co_await context.Configure(call,
                                       SetupFor(profile().settings, spec_.purpose, lease_->chromium().user_agent()));
}

void Session::OnPageEvent(const PageEvent& event) {
  dialogs_.OnEvent(event);
  if (event.method == "Page.frameNavigated" && StringAt(event.params, "frame", "id") == event.page.id()) {
    ++pages_visited_;
    Note("navigation", {{"url", event.page.navigation().url()}});
  }
}

Session::Use Session::MarkInUse() {
  ++uses_;
  return {nullptr, [self = shared_from_this()](void*) {
            --self->uses_;
            self->last_used_ = self->life_.now();
          }};
}

Instant Session::idle_deadline() const { return (uses_ > 0 ? life_.now() : last_used_) + profile().idle_limit(); }

Job Session::EnforceLimits(Call life, std::weak_ptr<Session> weak) {
  for (Duration pause{}; (co_await life.Sleep(pause)).ok();) {
    const auto self = weak.lock();
    if (!self) co_return;
    const Instant end = self->opened_at_ + self->profile().length_limit();
    if (life.now() >= end) {
      self->Close("length",
                  Error(code::kSessionLost, "the session reached its length limit; open the page again", "length"));
    } else if (life.now() >= self->idle_deadline()) {
      self->Close("idle", Error(code::kSessionLost, "the session was idle for too long; open the page again", "idle"));
    }
    pause = std::min(end, self->idle_deadline()) - life.now();
  }
}

void Session::Close(std::string_view cause, const absl::Status& why) {
  if (!life_.Check().ok()) return;
  Note("session.closed", {{"cause", cause}, {"ms", Millis(life_.now() - opened_at_)}, {"pages", pages_visited_}});
  if (lease_) lease_->route().Close();
  life_.Cancel(why);
}

void Session::Note(std::string_view kind, Json fields) const {
  fields["session"] = id_;
  NoteFor(spec_, kind, std::move(fields));
}

void NoteFor(const SessionSpec& spec, std::string_view kind, Json fields) {
  for (Json& value : fields) {
    if (value.is_string()) value = Shorten(RedactText(AsString(value)), 1000);
  }
  fields.update({{"agent", spec.owner.agent},
                 {"user", spec.owner.user},
                 {"sessionKey", spec.key},
                 {"browser", spec.profile->settings.name()}});
  Log(spdlog::level::info, kind, fields);
}

}  // namespace browserd
