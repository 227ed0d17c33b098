#include "engine/commands/looking.h"

#include <absl/strings/str_cat.h>

#include "engine/commands/password_guard.h"
#include "engine/page/content.h"
#include "engine/session/loading.h"
#include "policy/line_diff.h"

namespace browserd {
namespace {

constexpr size_t kMaxCharsAhead = 8'000'000;

Task<Json> TryRows(Scope& scope, const Locator& root, bool urls, std::vector<Row>& rows) {
  CO_ASSIGN_OR_RETURN(rows, co_await scope.workspace().snapshotter.Take(scope.call, scope.page(), root, urls));
  co_return Json();
}

Task<std::vector<Row>> RowsOf(Scope& scope, const std::string& selector, bool urls) {
  Locator root{scope.frame()};
  if (!selector.empty()) {
    CO_ASSIGN_OR_RETURN(root, scope.Locate(selector));
  }
  std::vector<Row> rows;
  CO_RETURN_IF_ERROR(co_await scope.Retry(root.frame, [&] { return TryRows(scope, root, urls, rows); }));
  if (const Secrets& secrets = scope.session().secrets(); scope.for_model && !secrets.empty()) {
    for (Row& row : rows) {
      for (std::string* text : {&row.name, &row.value, &row.url}) *text = secrets.Redact(std::move(*text));
    }
  }
  co_return rows;
}

Task<Json> TryContent(Scope& scope, v1::Format format, size_t max_chars, Content& content) {
  CO_ASSIGN_OR_RETURN(content, co_await ReadContent(scope.call, *scope.frame(), format == v1::FORMAT_HTML ? ":root" : "", format, max_chars, &scope.page().frames()));
  co_return Json();
}

Task<> AwaitData(Scope& scope) {
  Page& page = scope.page();
  CO_RETURN_IF_ERROR(co_await AwaitLoad(scope.call, page, v1::LOAD_STATE_DOMCONTENTLOADED, {}));
  const Instant limit = scope.call.now() + 2s;
  int arrivals = 0;
  do {
    CO_RETURN_IF_ERROR(co_await page.Until(scope.call, [&] { return !page.traffic().awaits_data(); }, limit));
    arrivals = page.traffic().data_arrivals();
    CO_RETURN_IF_ERROR(co_await page.main_frame().AwaitIdle(scope.call));
  } while ((page.traffic().awaits_data() || page.traffic().data_arrivals() != arrivals) && scope.call.now() < limit);
  co_return absl::OkStatus();
}

Task<> Look(Scope& scope, const v1::Include& include, v1::Included& included) {
  scope.tab = scope.open_session ? scope.workspace().tabs.active() : nullptr;
  if (!scope.tab) co_return Error(code::kNoPage, "no page is open");
  if (include.settle()) CO_RETURN_IF_ERROR(co_await AwaitData(scope));
  CO_RETURN_IF_ERROR(co_await WipePasswords(scope));
  if (!include.wait_for_text().empty()) CO_RETURN_IF_ERROR(co_await AwaitText(scope, include.wait_for_text()));
  if (include.diff()) {
    CO_ASSIGN_OR_RETURN(*included.mutable_diff(), co_await DiffSnapshot(scope, {}));
  }
  if (include.snapshot()) {
    CO_ASSIGN_OR_RETURN(*included.mutable_snapshot(), co_await TakeSnapshot(scope, {}));
  }
  if (include.content() != v1::FORMAT_UNSPECIFIED) {
    v1::GetContent args;
    args.set_format(include.content());
    args.set_max_chars(scope.session().profile().settings.max_result_chars());
    CO_ASSIGN_OR_RETURN(*included.mutable_content(), co_await GetContent(scope, args));
  }
  co_return absl::OkStatus();
}

}  // namespace

Task<v1::SnapshotResult> TakeSnapshot(Scope& scope, const v1::Snapshot& args) {
  Workspace::LatestSnapshot& latest = scope.workspace().latest_snapshot;
  if (args.offset() == 0) {
    CO_ASSIGN_OR_RETURN(std::vector<Row> rows, co_await RowsOf(scope, args.selector(), args.urls()));
    latest = {std::move(rows), {args.interactive_only(), args.compact(), args.depth()}, args.urls()};
  }
  const std::vector<Row> rows = Filter(latest.rows, latest.filter);
  if (args.offset() > 0 && args.offset() >= std::ssize(rows))
    co_return Invalid("offset is past the end of the latest snapshot");
  const int max_chars = args.has_max_chars() ? args.max_chars() : scope.session().profile().settings.max_result_chars();
  v1::SnapshotResult result = RenderWithin(rows, max_chars, args.offset(), args.tree());
  const std::string& url = scope.page().navigation().url();
  result.set_url(FirstChars(url, 8000));
  result.set_origin(OriginOf(url));
  co_return result;
}

Task<v1::SnapshotDiffResult> DiffSnapshot(Scope& scope, const v1::SnapshotDiff& args) {
  Workspace::LatestSnapshot& latest = scope.workspace().latest_snapshot;
  CO_ASSIGN_OR_RETURN(std::vector<Row> rows, co_await RowsOf(scope, args.selector(), latest.urls));
  const RowFilter filter{.compact = args.compact(), .depth = args.depth()};
  LineDiff diff = DiffLines(args.has_baseline() ? args.baseline() : RenderAll(Filter(latest.rows, filter)),
                            RenderAll(Filter(rows, filter)));
  latest.rows = std::move(rows);
  v1::SnapshotDiffResult result;
  result.set_truncated(CutToChars(diff.text, scope.session().profile().settings.max_result_chars()));
  result.set_diff(std::move(diff.text));
  result.set_additions(diff.additions);
  result.set_removals(diff.removals);
  result.set_unchanged(diff.unchanged);
  result.set_changed(diff.additions + diff.removals > 0);
  co_return result;
}

Task<v1::ContentResult> GetContent(Scope& scope, const v1::GetContent& args) {
  v1::ContentResult result;
  result.set_format(args.format() == v1::FORMAT_UNSPECIFIED ? v1::FORMAT_MARKDOWN : args.format());
  const size_t max_chars = args.has_max_chars() ? args.max_chars() : 1'000'000;
  const auto continuation = [&, frame = scope.frame()](size_t offset) {
    return absl::StrCat(offset, " ", result.format(), " ", scope.for_model, " ", frame->id(), " ", frame->document(),
                        " ", scope.page().navigation().moves());
  };
  // A secret must be seen whole to be masked.
  const size_t needed = max_chars + (scope.for_model ? 100'000 : 1);
  auto [content, expected] = std::exchange(scope.workspace().unsent_content, {});
  if (expected != continuation(args.offset()) ||
      (content.truncated && FirstChars(content.text, needed) == content.text)) {
    // Every reading starts at the top, so a caller that goes on would otherwise pay for the square of the length.
    const size_t ahead = std::min(size_t{8} * args.offset(), kMaxCharsAhead);
    CO_RETURN_IF_ERROR(co_await scope.Retry(
        scope.frame(), [&] { return TryContent(scope, result.format(), args.offset() + needed + ahead, content); }));
    if (scope.for_model) content.text = scope.session().secrets().Redact(std::move(content.text));
    content.text.erase(0, FirstChars(content.text, args.offset()).size());
  }
  content.facts.requested_url = content.facts.final_url;
  content.facts.status = scope.page().navigation().shown().status;
  if (const v1::Blocker wall = FindWall(content.facts); wall == v1::BLOCKER_CAPTCHA || wall == v1::BLOCKER_BOT_CHECK)
    result.set_blocker(wall);
  result.set_content(PartOf(content.text, 0, max_chars, result));
  result.set_url(FirstChars(content.facts.final_url, 8000));
  result.set_title(content.facts.title);
  if (result.truncated()) {
    result.set_next_offset(args.offset() + result.next_offset());
    content.text.erase(0, result.content().size());
    scope.workspace().unsent_content = {std::move(content), continuation(result.next_offset())};
  }
  co_return result;
}

Task<> AwaitText(Scope& scope, const std::string& text) {
  const absl::Status waited = (co_await scope.Ask({scope.frame()}, "requireText", text)).status();
  co_return ReasonOf(waited) == "not_found"
      ? Error(code::kTimeout, absl::StrCat("the time ran out waiting for the text ", Quote(text)), "not_found")
      : waited;
}

asio::awaitable<v1::Included> LookAfterCommand(Scope& scope, const v1::Include& include) {
  v1::Included included;
  if (const absl::Status looked = co_await Guard(Look(scope, include, included)); !looked.ok())
    included.set_error(looked.message());
  co_return included;
}

}  // namespace browserd
