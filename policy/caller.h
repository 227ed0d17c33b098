#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>

#include "policy/agents.h"

namespace browserd {

// Who is calling, as the way in has established it.
struct Caller {
  enum Kind : uint8_t {
    // An agent's key, or the operator's.
    kKey,
    // The rest are minted, each for one user.
    kToken,
    kDesktop,
    kLink,
  };

  // The agent that a request means. Only the operator may name another, and has to name one.
  absl::StatusOr<std::string> AgentOf(const std::string& named) const;
  // The same with its user. A token that names none means its own. Fails with `permission_denied`.
  absl::StatusOr<Owner> OwnerOf(const std::string& named_user, const std::string& named_agent = "") const;
  bool Sees(const Owner& owner) const;

  // Empty for the operator's key.
  std::string agent;
  // The only user that it may act for.
  std::optional<std::string> user;
  Kind kind = kKey;
  bool is_operator = false;
  bool may_approve = true;
  // The commands are a run's, on its caller's behalf.
  bool is_model = false;

  // The one session that a link is for, and the replica that holds it.
  std::string link_session;
  std::string link_replica;

  // A digest of the key, or of the key that minted the token.
  std::string key_id;
  absl::Time issued_at;
  absl::Time expires_at = absl::InfiniteFuture();

  // For log rows.
  std::string channel = "api";
  std::string traceparent;
};

// Whether it has the form of W3C Trace Context. Anything else is ignored, as that standard asks.
bool IsTraceparent(std::string_view text);

}  // namespace browserd
