#pragma once

#include <memory>
#include <string>
#include <utility>

#include "browserd/v1/effects.pb.h"
#include "engine/page/dialogs.h"
#include "engine/session/tabs.h"

namespace browserd {

// Gathers what a session's pages do between one reply and the next.
class EffectLog {
 public:
  void OnEvent(const PageEvent& event, const Tabs& tabs);
  void OnDialog(const Dialog& dialog);
  void OnDownload(const std::string& name, const std::string& url);

  bool has_dialog() const { return !effects_.dialogs().empty(); }

  // Waits, briefly, for the tabs that pages have asked for, and for each to have a URL.
  Task<> AwaitNewTabs(const Call& call, Tabs& tabs);

  v1::Effects Take(const Tabs& tabs);

  // The frame in which the page script has stopped a form's submission between inputs, if any.
  std::shared_ptr<Frame> TakeLateSubmission() { return std::exchange(late_submission_, {}).lock(); }

  // The tabs that are open now will not be reported as new.
  void SkipNewTabs(const Tabs& tabs) { tabs_reported_ = tabs.opened(); }

 private:
  void OnReport(const PageEvent& event);

  v1::Effects effects_;
  std::weak_ptr<Frame> late_submission_;
  int tabs_reported_ = 1;
  int tabs_expected_ = 0;
  bool loaded_document_ = false;
};

}  // namespace browserd
