#pragma once

#include <string>

#include "browserd/v1/read.pb.h"
#include "engine/commands/scope.h"
#include "policy/agents.h"

namespace browserd {

// Who is calling, as a way in has established it.
struct Caller {
  std::string agent;
  // The commands are a run's, on its caller's behalf.
  bool is_model = false;
};

// The one door to the browser: it validates a request, applies its owner's rules, runs it and logs it.
class Dispatcher {
 public:
  Dispatcher(SessionManager& sessions, Assistant& assistant, Agents agents)
      : sessions_(sessions), assistant_(assistant), agents_(std::move(agents)) {}

  Task<v1::ReadResponse> Read(Call call, Caller caller, v1::ReadRequest request);

  // Whether a new session, narrowed to `domains` if there are any, could open a URL.
  absl::Status CheckUrl(const Caller& caller, const std::string& user, const std::string& browser,
                        const DomainList& domains, std::string_view url) const;

  std::shared_ptr<Lane> LaneFor(const Caller& caller, const std::string& user, const std::string& key, Instant now);

  // Runs one command in a turn that has been reached. A command with more replies to send sets `follow_up`.
  asio::awaitable<v1::CommandResponse> Run(const Lane::Turn& turn, const Caller& caller,
                                           const v1::CommandRequest& request, FollowUp* follow_up = nullptr);

  // Whose a call is, and with which browser.
  absl::StatusOr<SessionSpec> Resolve(const Caller& caller, const std::string& user, const std::string& browser) const;

  Sources& sources() const { return sessions_.sources(); }

 private:
  Task<v1::ReadResponse> ReadOnce(const Call& call, const SessionSpec& spec, const Url& url,
                                  const v1::ReadRequest& request);
  Task<> Perform(Scope& scope, const Caller& caller, v1::CommandResponse& response);
  Task<> EnterSession(Scope& scope, SessionSpec spec, bool may_open);

  SessionManager& sessions_;
  Assistant& assistant_;
  Agents agents_;
};

v1::CommandResponse FailureReply(const absl::Status& failure);

}  // namespace browserd
