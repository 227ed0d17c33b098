#include "engine/page/dialogs.h"

#include "policy/text.h"

namespace browserd {

void Dialogs::OnEvent(const PageEvent& event) {
  if (event.method != "Page.javascriptDialogOpening") return;
  const std::string& type = StringAt(event.params, "type");
  const Answer answer =
      std::exchange(next_, std::nullopt).value_or(Answer{.accept = type == "alert" || type == "beforeunload"});
  event.channel->Start("Page.handleJavaScriptDialog",
                       {{"accept", answer.accept},
                        {"promptText", answer.prompt_text.value_or(StringAt(event.params, "defaultPrompt"))}});
  answered_.Emit({type, Shorten(StringAt(event.params, "message"), 2000), answer.accept});
}

}  // namespace browserd
