#pragma once

#include <string>

#include "engine/page/frame.h"

// Script that runs in a page's own world, where the page can see it.
namespace browserd {

// Runs a caller's script and gives its value. Fails with reason `script_error` if it throws. One that is still running
// when `call` ends is stopped. A value that is a function is called for its result.
Task<Json> EvaluateInPage(const Call& call, Frame& frame, const std::string& script);

// The frame's document as a remote object that lasts as long as it does. Empty if the frame runs no scripts yet.
Task<std::string> PageDocumentOf(const Call& call, Frame& frame);

// Changes a single-page app's route.
Task<> PushRoute(const Call& call, Frame& frame, const std::string& url);

// A thrown value or console argument as a short text.
std::string DescribeRemote(const Json& object);
std::string DescribeException(const Json& details);

}  // namespace browserd
