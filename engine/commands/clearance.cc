#include "engine/commands/clearance.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "engine/base/random.h"
#include "engine/session/logins.h"
#include "policy/proto_json.h"
#include "policy/redaction.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr int kMaxFieldsShown = 50;
constexpr std::string_view kMask = "••••••";

bool IsSecret(const Json& field) {
  const std::vector<std::string_view> hints = absl::StrSplit(StringAt(field, "hints"), ' ', absl::SkipEmpty());
  const auto is_secret = [](std::string_view hint) { return hint.starts_with("cc-") || IsSecretFieldName(hint); };
  return FlagAt(field, "secret") || std::ranges::any_of(hints, is_secret);
}

Subject SubjectOf(const Json& subject) {
  return {.name = StringAt(subject, "name"),
          .role = StringAt(subject, "role"),
          .submits = FlagAt(subject, "submits"),
          .link = StringAt(subject, "link"),
          .editable = FlagAt(subject, "editable"),
          .multiline = FlagAt(subject, "multiline")};
}

std::string InWords(const Input& input, const Json& subject) {
  std::string words = input.verb;
  const bool is_text = input.kind == Input::Kind::kInsertion || input.kind == Input::Kind::kTyping ||
                       (input.kind == Input::Kind::kKey && CountChars(input.text) == 1);
  // A script is shown whole, since its last line may be the one that matters.
  const size_t limit = input.kind == Input::Kind::kScript ? input.text.size() : 2000;
  if (!input.text.empty())
    absl::StrAppend(&words, " ", is_text && IsSecret(subject) ? kMask : DumpJson(Shorten(input.text, limit)));
  if (const std::string& name = StringAt(subject, "name"); !name.empty()) {
    absl::StrAppend(&words, input.text.empty() ? " " : " in ", DumpJson(name));
  }
  return words;
}

absl::Status File(Scope& scope, Hold hold, v1::Category category, const Input& input, const Json& subject) {
  v1::PendingAction& shown = hold.shown;
  shown.set_category(category);
  shown.set_action(InWords(input, subject));
  const bool opens_url =
      (input.kind == Input::Kind::kNavigation || input.kind == Input::Kind::kLogin) && IsWebUrl(input.text);
  shown.set_url(opens_url ? input.text : FirstChars(scope.page().navigation().url(), 8000));
  if (subject.contains("name")) shown.set_target(StringAt(subject, "name"));
  for (const Json& field : At(subject, "fields")) {
    if (shown.fields_size() == kMaxFieldsShown) break;
    v1::PendingAction::Field& added = *shown.add_fields();
    added.set_name(StringAt(field, "name"));
    added.set_value(IsSecret(field) ? kMask : StringAt(field, "value"));
  }
  scope.session().secrets().Redact(shown);
  shown.set_confirmation_id("c_" + RandomToken());
  hold.expires = scope.session().AwaitPerson();
  scope.pending_action = shown;
  scope.session().Note("confirm",
                       {{"state", "required"}, {"category", Spelling(category)}, {"target", shown.target()}});
  scope.session().holds().Add(std::move(hold));
  return Error(code::kConfirmationRequired, "this action needs approval; answer it with confirm or deny");
}

}  // namespace

std::string FingerprintOf(const Frame& frame, const Json& subject) {
  return absl::StrCat(frame.id(), " ", frame.document(), " ", StringAt(subject, "fingerprint"));
}

absl::Status ApprovalIsVoid() {
  return Error(code::kEngineError,
               "the page, the element or the form's values have changed since the action was held; ask again",
               "confirmation_void");
}

absl::StatusOr<bool> Clear(Scope& scope, const Input& input, const Frame& frame, const Json& subject) {
  if (scope.cleared_whole) return true;
  const Categories& held = scope.session().held_categories();
  const v1::Category category = CategoryToHold(input, SubjectOf(subject), held);
  std::string fingerprint = FingerprintOf(frame, subject);
  if (scope.approved && *scope.approved != fingerprint) return ApprovalIsVoid();
  if (!scope.approved && category != v1::CATEGORY_UNSPECIFIED) {
    return File(scope, {.fingerprint = std::move(fingerprint), .request = *scope.request}, category, input, subject);
  }
  return category == v1::CATEGORY_SUBMIT || !held.contains(v1::CATEGORY_SUBMIT);
}

absl::Status Clear(Scope& scope, const Input& input) {
  return Clear(scope, input, *scope.frame(), Json::object()).status();
}

absl::Status ClearScript(Scope& scope, const std::string& script) {
  if (!scope.session().profile().settings.allow_scripts()) {
    return Error(code::kUnsupported, "this browser does not allow scripts (allowScripts is false)", "scripts_disabled");
  }
  constexpr std::string_view kMeans = "a script";
  RETURN_IF_ERROR(scope.session().logins().CheckNoPassword(kMeans));
  RETURN_IF_ERROR(Clear(scope, {Input::Kind::kScript, "run the script", script}));
  scope.frame()->Tell("standAside");
  return scope.session().logins().AllowExposing(kMeans);
}

absl::Status HoldSubmission(Scope& scope, const std::shared_ptr<Frame>& frame, const Json& form) {
  return File(scope, {.fingerprint = FingerprintOf(*frame, form), .submitting_frame = frame}, v1::CATEGORY_SUBMIT,
              {.verb = "submit the form"}, form);
}

Task<> HoldLateSubmission(Scope& scope) {
  const std::shared_ptr<Frame> frame = scope.workspace().effects.TakeLateSubmission();
  if (!frame) co_return absl::OkStatus();
  if (!scope.session().held_categories().contains(v1::CATEGORY_SUBMIT)) {
    frame->Tell("resumeSubmission");
    co_return absl::OkStatus();
  }
  // The command's own time may have run out, waiting for this very form.
  const Call brief = scope.session().life().Within(1s);
  const Json form = (co_await frame->Run(brief, "stoppedSubject")).value_or(Json());
  co_return form.is_null() ? absl::OkStatus() : HoldSubmission(scope, frame, form);
}

}  // namespace browserd
