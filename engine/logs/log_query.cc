#include "engine/logs/log_query.h"

#include "policy/proto_json.h"

namespace browserd {

namespace {

constexpr int kPageRows = 500;

void SortByTime(std::vector<Json>& rows) {
  std::ranges::stable_sort(rows, {}, [](const Json& row) -> const std::string& { return StringAt(row, "time"); });
}

}  // namespace

v1::LogRow ToLogRow(Json row) {
  Json common = Pick(row, {"time", "event", "agent", "user", "session", "sessionKey", "browser", "channel",
                           "traceparent", "screenshot"});
  for (const auto& item : common.items()) row.erase(item.key());
  common["details"] = std::move(row);
  v1::LogRow message;
  FromJson(std::move(common), message).IgnoreError();
  return message;
}

absl::StatusOr<LogQuery> LogQuery::From(Journal& journal, const std::vector<std::string>& agents,
                                        v1::ListLogsRequest request) {
  if (!journal.keeps_rows()) return Error(code::kUnsupported, "this server keeps no log rows, since logs.maxRows is 0");
  LogQuery query(journal, std::move(request));
  if (const std::string& text = query.request_.since(); !text.empty()) {
    absl::Time since;
    if (!absl::ParseTime(absl::RFC3339_full, text, &since, nullptr))
      return Invalid("since must be a time such as 2030-01-31T12:00:00Z");
    query.since_ = RowTime(since);
  }
  for (const std::string& agent : agents) query.seen_[agent];
  return query;
}

bool LogQuery::Matches(const Json& row) const {
  const auto fits = [&](std::string_view field, const std::string& wanted) {
    return wanted.empty() || StringAt(row, field) == wanted;
  };
  const std::string& trace = request_.trace_id();
  return row.is_object() && (!request_.has_user() || StringAt(row, "user") == request_.user()) &&
         (request_.kinds().empty() || std::ranges::contains(request_.kinds(), StringAt(row, "event"))) &&
         fits("session", request_.session()) && fits("sessionKey", request_.session_key()) &&
         fits("browser", request_.browser()) && fits("channel", request_.channel()) &&
         (trace.empty() || StringAt(row, "traceparent").contains("-" + trace + "-")) && StringAt(row, "time") >= since_;
}

Task<std::vector<Json>> LogQuery::Latest(Call call) {
  CO_RETURN_IF_ERROR(co_await journal_->Flush(call));
  const int limit = request_.has_limit() ? request_.limit() : 100;
  std::vector<Json> latest;
  for (auto& [agent, seen] : seen_) {
    std::vector<Json> found;
    Store::Range range{.limit = kPageRows, .backwards = true};
    do {
      CO_ASSIGN_OR_RETURN(std::vector<Journal::Kept> page, co_await journal_->Scan(call, agent, range));
      if (page.empty()) break;
      if (seen.empty()) seen = page.front().key;
      // Rows are stored nearly in the order of their times, so the rest are too old as well.
      if (std::ranges::all_of(page, [&](const auto& kept) { return StringAt(kept.row, "time") < since_; })) break;
      range.past = page.back().key;
      for (Journal::Kept& kept : page) {
        if (Matches(kept.row)) found.push_back(std::move(kept.row));
      }
    } while (std::ssize(found) < limit);
    latest.append_range(found | std::views::reverse | std::views::as_rvalue);
    SortByTime(latest);
    if (std::ssize(latest) > limit) latest.erase(latest.begin(), latest.end() - limit);
  }
  co_return latest;
}

Task<std::vector<Json>> LogQuery::Newer(Call call) {
  std::vector<Json> found;
  for (auto& [agent, seen] : seen_) {
    for (const size_t before = found.size(); found.size() == before;) {
      CO_ASSIGN_OR_RETURN(std::vector<Journal::Kept> page,
                          co_await journal_->Scan(call, agent, {.past = seen, .limit = kPageRows}));
      if (page.empty()) break;
      seen = page.back().key;
      for (Journal::Kept& kept : page) {
        if (Matches(kept.row)) found.push_back(std::move(kept.row));
      }
    }
  }
  SortByTime(found);
  co_return found;
}

}  // namespace browserd
