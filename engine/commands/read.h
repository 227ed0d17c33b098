#pragma once

#include "browserd/v1/read.pb.h"
#include "engine/session/session.h"

namespace browserd {

Duration ReadBudget(const v1::ReadRequest& request);

// Opens `url` in a new session's page, waits as the request says, and reads it.
Task<v1::ReadResponse> ReadPage(const Call& call, Session& session, const Url& url, const v1::ReadRequest& request);

}  // namespace browserd
