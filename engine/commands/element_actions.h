#pragma once

#include <string>
#include <vector>

#include "engine/commands/action.h"

// What can be done to one element, for the commands that name it by selector and those that find it otherwise.
namespace browserd {

struct ClickOptions {
  std::string button = "left";
  int count = 1;
  // For the script's `aim`, whose purpose is otherwise a plain click.
  Json request = {{"purpose", "click"}};
  // For Action::Finish().
  std::string report;
};

// Gives what aiming and finishing found, merged.
Task<Json> ClickOn(Scope& scope, const Locator& locator, const ClickOptions& options = {});

// The same for a click that has been aimed, once.
Task<Json> SendClick(Action& action, const Locator& locator, const ClickOptions& options);

Task<> HoverOver(Scope& scope, const Locator& locator);
Task<> FocusOn(Scope& scope, const Locator& locator);
Task<> SetChecked(Scope& scope, const Locator& locator, bool checked);
Task<std::vector<std::string>> Choose(Scope& scope, const Locator& locator, const std::vector<std::string>& options);
// Whether text that an input carries has one of the session's variables in it.
bool HoldsSecret(const Scope& scope, const std::string& text);

Task<v1::FillResult> FillIn(Scope& scope, const Locator& locator, const std::string& text);
Task<v1::TypeResult> TypeInto(Scope& scope, const Locator& locator, const v1::Type& typing);

// With a locator, focuses its element first.
Task<> PressKey(Scope& scope, const Locator* locator, const std::string& chord);

}  // namespace browserd
