#pragma once

#include <set>
#include <string>

#include "browserd/v1/common.pb.h"

// Decides what an input would do, whichever command sends it.
namespace browserd {

struct Input {
  enum class Kind : uint8_t {
    // Hovering and focusing, which are never held.
    kHarmless,
    kPointer,
    // Text that is put in without key events.
    kInsertion,
    kTyping,
    kKey,
    kChoice,
    kUpload,
    kScroll,
    kNavigation,
    // Loading again a page that a form was posted to.
    kResubmission,
    kScript,
    // Opening a login page, filling in its form and sending it.
    kLogin,
  };

  Kind kind = Kind::kHarmless;
  // How a person would say it: "click", "press Enter".
  std::string verb;
  // The text, the key's name without modifiers, the URL or the script.
  std::string text;
};

// The element that an input lands on.
struct Subject {
  std::string name;
  std::string role;
  // It is a form's submit control.
  bool submits = false;
  std::string link;
  bool editable = false;
  bool multiline = false;
};

using Categories = std::set<v1::Category>;

Categories CategoriesOf(const Input& input, const Subject& subject);

// Whether a control's name says that it commits to something, such as "Place order" or "Anmelden".
bool SoundsLikeCommitting(std::string_view name);

// The gravest category of the input that `held` covers, or CATEGORY_UNSPECIFIED. Scripts can do anything, so any list
// covers them.
v1::Category CategoryToHold(const Input& input, const Subject& subject, const Categories& held);

}  // namespace browserd
