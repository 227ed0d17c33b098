#pragma once

#include <optional>
#include <string>

#include "engine/page/page.h"

namespace browserd {

struct Dialog {
  // "alert", "confirm", "prompt" or "beforeunload".
  std::string type;
  std::string message;
  bool accepted = false;
};

// Answers each dialog as it opens, since a page stands still until then.
class Dialogs {
 public:
  struct Answer {
    bool accept = false;
    std::optional<std::string> prompt_text;
  };

  // Without one, alerts and leave-page prompts are accepted and the rest dismissed.
  void SetNextAnswer(Answer answer) { next_ = std::move(answer); }

  void OnEvent(const PageEvent& event);

  Signal<const Dialog&>& answered() { return answered_; }

 private:
  std::optional<Answer> next_;
  Signal<const Dialog&> answered_;
};

}  // namespace browserd
