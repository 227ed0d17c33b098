#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "browserd/v1/command.pb.h"
#include "engine/session/session_manager.h"

namespace browserd {

class Assistant;

// Takes one message of a reply, and returns when the caller has room for another.
using ReplySink = std::function<Task<>(const Call&, v1::CommandResponse)>;

// Sends further replies after a command's first, while its session goes on to other commands.
using FollowUp = std::function<Task<>(const Call&, const ReplySink&)>;

// What one command runs in.
struct Scope {
  Session& session() const { return *open_session; }
  Workspace& workspace() const { return open_session->workspace(); }
  Page& page() const { return *tab->page; }

  // The frame that selectors and scripts apply to.
  const std::shared_ptr<Frame>& frame() const { return tab->current_frame(); }

  // Fails with reason `stale_ref` for a ref whose document has gone or is in another tab.
  absl::StatusOr<Locator> Locate(std::string_view selector) const;

  // Runs `attempt` until it is not stopped by something that may pass, such as a covered element. When time runs out,
  // gives the last such obstacle.
  Task<Json> Retry(const std::shared_ptr<Frame>& in, const std::function<Task<Json>()>& attempt) const;

  // Retries a script function on a locator's element.
  Task<Json> Ask(const Locator& locator, std::string_view function, Json argument = Json::object()) const;

  Call call;
  SessionManager& sessions;
  Assistant& assistant;

  const Caller& caller;
  Lane& lane;
  Owner owner;
  const v1::CommandRequest* request;
  // That of the open session, or else the one that a new session would get.
  std::shared_ptr<const BrowserProfile> browser;
  // What is read goes to a model, so secrets are masked in it.
  bool for_model = false;
  std::optional<double> cost_usd;
  // Null for a command that needs nothing.
  std::shared_ptr<Session> open_session;
  bool opened_session = false;
  // The tab that was active when the command began, or that it made active.
  std::shared_ptr<Tab> tab;

  // While a held command runs again: the fingerprint that was approved.
  std::optional<std::string> approved;
  // The command has been cleared as a whole, so the inputs that make it up are not held.
  bool cleared_whole = false;
  std::optional<v1::PendingAction> pending_action;
  // Set if the time ran out on a navigation that the command began.
  bool still_loading = false;
  FollowUp follow_up;
};

}  // namespace browserd
