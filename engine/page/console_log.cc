#include "engine/page/console_log.h"

#include <absl/strings/str_join.h>

#include "engine/page/page_script.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kMaxEntries = 1000;
// Small enough that all the entries fit in one reply.
constexpr size_t kMaxTextBytes = 2000;

template <typename Entry>
Entry& Add(std::deque<Entry>& entries) {
  if (entries.size() == kMaxEntries) entries.pop_front();
  return entries.emplace_back();
}

}  // namespace

void ConsoleLog::OnEvent(const PageEvent& event) {
  if (event.method == "Runtime.consoleAPICalled") {
    const auto describe = [](std::string* out, const Json& argument) {
      out->append(FirstBytes(DescribeRemote(argument), kMaxTextBytes));
    };
    v1::ConsoleResult::Entry& message = Add(messages);
    message.set_type(StringAt(event.params, "type"));
    message.set_text(FirstBytes(absl::StrJoin(At(event.params, "args"), " ", describe), kMaxTextBytes));
  } else if (event.method == "Runtime.exceptionThrown") {
    const Json& details = At(event.params, "exceptionDetails");
    v1::ErrorsResult::Entry& error = Add(errors);
    error.set_text(FirstBytes(DescribeException(details), kMaxTextBytes));
    error.set_url(FirstBytes(StringAt(details, "url"), kMaxTextBytes / 2));
    error.set_line(IntAt(details, "lineNumber") + 1);
    error.set_column(IntAt(details, "columnNumber") + 1);
  }
}

}  // namespace browserd
