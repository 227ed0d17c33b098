#pragma once

#include <absl/time/time.h>

#include "browserd/v1/management.pb.h"
#include "engine/logs/journal.h"

namespace browserd {

// Sorts a row's fields into those that every row has, and its details.
v1::LogRow ToLogRow(Json row);

// Reads the rows of some agents that match a request. The caller has decided whose rows may be seen.
class LogQuery {
 public:
  // Fails with `invalid_argument`.
  static absl::StatusOr<LogQuery> From(Journal& journal, const std::vector<std::string>& agents,
                                       v1::ListLogsRequest request);

  // The latest ones, oldest first.
  Task<std::vector<Json>> Latest(Call call);
  // Some of those that have been stored since, or none if there are no more.
  Task<std::vector<Json>> Newer(Call call);

 private:
  LogQuery(Journal& journal, v1::ListLogsRequest request) : journal_(&journal), request_(std::move(request)) {}

  bool Matches(const Json& row) const;

  Journal* journal_;
  v1::ListLogsRequest request_;
  // Written as rows write their time, so that the two compare as text.
  std::string since_;
  // By agent: the key of the newest row that has been looked at.
  std::map<std::string, std::string> seen_;
};

}  // namespace browserd
