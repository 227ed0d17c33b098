#pragma once

#include <string>

#include "browserd/v1/read.pb.h"
#include "engine/commands/recorder.h"
#include "engine/commands/scope.h"
#include "engine/tenants/named_browsers.h"
#include "policy/agents.h"

namespace browserd {

// The one door to the browser: it validates a request, applies its owner's rules, runs it and logs it.
class Dispatcher {
 public:
  Dispatcher(Loop& loop, SessionManager& sessions, Assistant& assistant, const Tenants& tenants,
             NamedBrowsers& browsers, Journal& journal);

  Task<v1::ReadResponse> Read(Call call, Caller caller, v1::ReadRequest request);

  // Whether a new session, narrowed to `domains` if there are any, could open a URL.
  absl::Status CheckUrl(const Caller& caller, const std::string& user, const std::string& browser,
                        const DomainList& domains, std::string_view url) const;

  std::shared_ptr<Lane> LaneFor(const Caller& caller, const std::string& user, const std::string& key, Instant now);

  // Runs one command in a turn that has been reached. A command with more replies to send sets `follow_up`.
  asio::awaitable<v1::CommandResponse> Run(const Lane::Turn& turn, const Caller& caller,
                                           const v1::CommandRequest& request, FollowUp* follow_up = nullptr);

  // Must come before Resolve() and CheckUrl(), for them to know a browser that is kept in the store.
  Task<> Refresh(const Call& call, const Caller& caller, const std::string& browser);

  // Whose a call is, and with which browser.
  absl::StatusOr<SessionSpec> Resolve(const Caller& caller, const std::string& user, const std::string& browser) const;

  Recorder& recorder() { return recorder_; }
  Sources& sources() const { return sessions_.sources(); }

 private:
  Task<v1::ReadResponse> ReadOnce(const Call& call, const SessionSpec& spec, const Url& url,
                                  const v1::ReadRequest& request);
  Task<> Perform(Scope& scope, v1::CommandResponse& response);
  Job Record(const Scope& scope, std::shared_ptr<Session> session, Recorder::Entry entry);
  Task<std::string> Photograph(Call call, std::shared_ptr<Session> session);
  Task<> EnterSession(Scope& scope, SessionSpec spec, bool may_open);

  SessionManager& sessions_;
  Assistant& assistant_;
  const Tenants& tenants_;
  NamedBrowsers& browsers_;

  Journal& journal_;
  Recorder recorder_;
};

v1::CommandResponse FailureReply(const absl::Status& failure);

}  // namespace browserd
