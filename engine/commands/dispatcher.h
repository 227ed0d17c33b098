#pragma once

#include <string>

#include "browserd/v1/read.pb.h"
#include "engine/session/session_manager.h"
#include "policy/agents.h"

namespace browserd {

// Who is calling, as a way in has established it.
struct Caller {
  std::string agent;
};

// The one door to the browser: it validates a request, applies its owner's rules, runs it and logs it.
class Dispatcher {
 public:
  Dispatcher(SessionManager& sessions, Agents agents) : sessions_(sessions), agents_(std::move(agents)) {}

  Task<v1::ReadResponse> Read(Call call, Caller caller, v1::ReadRequest request);

 private:
  absl::StatusOr<SessionSpec> Resolve(const Caller& caller, const std::string& user, const std::string& browser) const;
  Task<v1::ReadResponse> ReadOnce(const Call& call, const SessionSpec& spec, const Url& url,
                                  const v1::ReadRequest& request);

  SessionManager& sessions_;
  Agents agents_;
};

}  // namespace browserd
