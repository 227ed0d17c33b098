#include "policy/caller.h"

#include <re2/re2.h>

#include "policy/limits.h"

namespace browserd {

absl::StatusOr<std::string> Caller::AgentOf(const std::string& named) const {
  if (named.empty() && agent.empty()) return Invalid("agent is required with the operator's key");
  if (named.empty() || named == agent) return agent;
  if (is_operator) return named;
  return Error(code::kForbidden, "only the operator's key may name another agent");
}

absl::StatusOr<Owner> Caller::OwnerOf(const std::string& named_user, const std::string& named_agent) const {
  RETURN_IF_ERROR(CheckSize(named_user, kMaxLabelBytes, "user"));
  ASSIGN_OR_RETURN(std::string meant, AgentOf(named_agent));
  if (user && !named_user.empty() && named_user != *user)
    return Error(code::kForbidden, "this token is for another user");
  return Owner{std::move(meant), user.value_or(named_user)};
}

bool Caller::Sees(const Owner& owner) const {
  return (is_operator || owner.agent == agent) && (!user || owner.user == *user);
}

bool IsTraceparent(std::string_view text) {
  static constexpr LazyRE2 kForm = {"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}"};
  return !text.empty() && RE2::FullMatch(text, *kForm);
}

}  // namespace browserd
