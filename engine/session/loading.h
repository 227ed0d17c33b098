#pragma once

#include <string>

#include "browserd/v1/navigation.pb.h"
#include "engine/egress/route.h"
#include "engine/page/page.h"
#include "policy/walls.h"

// Opening a URL, and saying why a page did not load.
namespace browserd {

// Returns once Chromium has the response, or knows that there will be no page.
Task<> OpenUrl(const Call& call, Page& page, const Route& route, const std::string& url);

// Waits until the page, and any that it forwards to at once, has reached `state`. Its load event gets `patience` after
// DOMContentLoaded.
Task<> AwaitLoad(const Call& call, Page& page, v1::LoadState state, Duration patience);

// The documented code and the cause for a load that has an error.
absl::Status ExplainLoad(const Load& load, const Route& route);

// Names the wall that a loaded page is, if any. Fails with `http_error` for an error status with nothing to read.
absl::StatusOr<v1::Blocker> JudgePage(PageFacts facts, const std::string& requested_url, const Load& load,
                                      const Route& route);

// Fails if the page's latest navigation ended on an error page or was led somewhere forbidden.
absl::Status CheckArrival(const Navigation& navigation, const Route& route);

}  // namespace browserd
