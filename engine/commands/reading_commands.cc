// Reading the page and its elements.
#include <absl/strings/str_cat.h>

#include "engine/commands/fallback.h"
#include "engine/commands/handlers.h"
#include "engine/commands/looking.h"
#include "engine/page/content.h"
#include "policy/proto_json.h"

namespace browserd {
namespace {

constexpr size_t kMaxPropertyChars = 1'000'000;

Task<v1::GetResult> Get(Scope& scope, const v1::Get& args) {
  v1::GetResult result;
  if (args.what() == v1::Get::WHAT_URL) {
    result.set_url(PartOf(scope.page().navigation().url(), args.offset(), kMaxPropertyChars, result));
    co_return result;
  }
  if (args.what() == v1::Get::WHAT_TITLE) {
    CO_ASSIGN_OR_RETURN(const Json title, co_await scope.Ask({scope.page().frames().main()}, "title"));
    result.set_title(FirstChars(AsString(title), kMaxTitleChars));
    co_return result;
  }
  if (args.what() == v1::Get::WHAT_ATTR && args.attr().empty()) co_return Invalid("attr is required");
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  const size_t limit = 2 * (args.offset() + kMaxPropertyChars + 1);
  const Json request = {{"what", Spelling(args.what())}, {"attr", args.attr()}, {"limit", limit}};
  const auto read_text = [&] { return ReadText(scope.call, locator, limit, scope.page().frames()); };
  CO_ASSIGN_OR_RETURN(Json value, co_await (args.what() == v1::Get::WHAT_TEXT ? scope.Retry(locator.frame, read_text) : scope.Ask(locator, "property", request)));
  const std::string_view part = PartOf(AsString(value), args.offset(), kMaxPropertyChars, result);
  if (args.what() == v1::Get::WHAT_TEXT) {
    result.set_text(part);
  } else if (args.what() == v1::Get::WHAT_HTML) {
    result.set_html(part);
  } else if (args.what() == v1::Get::WHAT_COUNT) {
    result.set_count(AsInt(value));
  } else if (args.what() == v1::Get::WHAT_BOX) {
    CO_ASSIGN_OR_RETURN(*result.mutable_box(), co_await BoxInTab(scope.call, locator.frame, value));
  } else if (args.what() == v1::Get::WHAT_STYLES) {
    for (const auto& style : value.items())
      (*result.mutable_styles()->mutable_fields())[style.key()].set_string_value(AsString(style.value()));
  } else if (value.is_string()) {
    result.set_value(part);
  }
  co_return result;
}

Task<v1::IsResult> IsInState(Scope& scope, const v1::IsCommand& args) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  CO_ASSIGN_OR_RETURN(const Json presence, co_await scope.Ask(locator, "presenceOf"));
  v1::IsResult result;
  if (args.check() == v1::IsCommand::CHECK_VISIBLE) {
    result.set_visible(FlagAt(presence, "visible"));
    co_return result;
  }
  CO_ASSIGN_OR_RETURN(const Json state,
                      co_await locator.frame->Run(scope.call, "property",
                                                  {{"locator", locator.query}, {"what", Spelling(args.check())}}));
  args.check() == v1::IsCommand::CHECK_ENABLED ? result.set_enabled(state == true) : result.set_checked(state == true);
  co_return result;
}

Task<v1::QueryResult> Query(Scope& scope, const v1::Query& args) {
  CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
  const auto attempt = [&] {
    return scope.workspace().refs.Run(scope.call, locator.frame, "describeAll", {{"locator", locator.query}});
  };
  CO_ASSIGN_OR_RETURN(const Json found, co_await scope.Retry(locator.frame, attempt));
  CO_ASSIGN_OR_RETURN(const Placed origin, co_await PlaceInTab(scope.call, locator.frame, {}, false));
  v1::QueryResult result;
  CO_RETURN_IF_ERROR(FromJson(found, result));
  for (v1::QueryResult::Element& element : *result.mutable_elements())
    *element.mutable_box() = origin.Carry(element.box());
  co_return result;
}

template <typename Entry, typename Result>
Result ListOrClear(std::deque<Entry>& entries, bool clear,
                   google::protobuf::RepeatedPtrField<Entry>* (Result::*list)()) {
  Result result;
  if (clear) {
    entries.clear();
    result.set_cleared(true);
  }
  (result.*list)()->Assign(entries.begin(), entries.end());
  return result;
}

Task<v1::ConsoleResult> Console(Scope& scope, const v1::Console& args) {
  co_return ListOrClear(scope.workspace().console.messages, args.clear(), &v1::ConsoleResult::mutable_messages);
}

Task<v1::ErrorsResult> Errors(Scope& scope, const v1::Errors& args) {
  co_return ListOrClear(scope.workspace().console.errors, args.clear(), &v1::ErrorsResult::mutable_errors);
}

Task<v1::SnapshotResult> Snapshot(Scope& scope, const v1::Snapshot& args) {
  if (args.offset() == 0) CO_RETURN_IF_ERROR(co_await FallBackIfWalled(scope));
  co_return co_await TakeSnapshot(scope, args);
}

}  // namespace

void AddReadingCommands(Handlers& handlers) {
  handlers.Add(Snapshot);
  handlers.Add(DiffSnapshot);
  handlers.Add(GetContent);
  handlers.Add(Get);
  handlers.Add(IsInState);
  handlers.Add(Query);
  handlers.Add(Console);
  handlers.Add(Errors);
}

}  // namespace browserd
