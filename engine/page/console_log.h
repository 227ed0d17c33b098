#pragma once

#include <deque>

#include "browserd/v1/page_state.pb.h"
#include "engine/page/page.h"

namespace browserd {

// The latest console messages and uncaught exceptions of a session's pages.
struct ConsoleLog {
  void OnEvent(const PageEvent& event);

  std::deque<v1::ConsoleResult::Entry> messages;
  std::deque<v1::ErrorsResult::Entry> errors;
};

}  // namespace browserd
