#pragma once

#include "browserd/v1/live.pb.h"
#include "engine/agent/executor.h"
#include "server/methods.h"

namespace browserd {

// A link to a session of this replica's that the caller sees. Fails with `permission_denied` if it would have a right
// that the caller has not, and with `unsupported` if the session cannot be watched.
absl::StatusOr<v1::CreateLiveUrlResponse> MakeLiveLink(const Rpc& rpc, const Session& session, bool control,
                                                       Duration life);

// A run's link, with as many rights as its caller has, if there can be one.
std::optional<std::string> LiveUrlOf(const Rpc& rpc, const RunPlace& place);
void SetLiveUrl(const Rpc& rpc, const Owner& owner, v1::ExecuteResponse& result);

}  // namespace browserd
