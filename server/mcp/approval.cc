#include "server/mcp/approval.h"

#include <absl/strings/str_cat.h>

#include "policy/text.h"

namespace browserd::mcp {

bool CanAskUser(const Json& capabilities) {
  const Json& elicitation = At(capabilities, "elicitation");
  return elicitation.is_object() && (elicitation.empty() || elicitation.contains("form"));
}

Json ApprovalQuestion(const v1::PendingAction& held) {
  // What the page wrote is quoted, so that it cannot pass for a line of the question.
  std::string message =
      absl::StrCat("The browser waits for your approval to ", held.action(), "\nPage: ", Shorten(held.url(), 500));
  for (const v1::PendingAction::Field& field : held.fields()) {
    absl::StrAppend(&message, "\n", DumpJson(field.name()), ": ", DumpJson(field.value()));
  }
  // Some hosts accept a form that has no fields without showing it.
  const Json form = {{"type", "object"},
                     {"properties", {{"approve", {{"type", "boolean"}, {"title", "Approve"}, {"default", false}}}}},
                     {"required", {"approve"}}};
  return {{"method", "elicitation/create"}, {"params", {{"message", message}, {"requestedSchema", form}}}};
}

std::optional<bool> Verdict(const Json& answer) {
  if (StringAt(answer, "action") == "accept") return FlagAt(answer, "content", "approve");
  if (StringAt(answer, "action") == "decline") return false;
  return std::nullopt;
}

}  // namespace browserd::mcp
